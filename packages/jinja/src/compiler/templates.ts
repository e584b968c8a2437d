import { repr } from '@brine/values';
import { suggestion } from '../python/callable.ts';
import { Undefined } from '../python/undefined.ts';
import { Context } from '../runtime/context.ts';
import { positionIn } from '../runtime/output.ts';
import { type Evaluate, type Execute, runtimeError, type Scope } from '../runtime/scope.ts';
import { type Block, renderBlock, type Template, type TemplateModule } from '../runtime/template.ts';
import type { StatementOf } from '../syntax/ast.ts';
import { SyntaxFault } from '../syntax/tokens.ts';
import { compileStore } from './assignments.ts';
import { compileApplication, compileExpression } from './expressions.ts';
import type { Place } from './place.ts';

type Importing = StatementOf<'include' | 'import' | 'from'>;

function compileTemplateName({ template, at }: Importing | StatementOf<'extends'>, place: Place): Evaluate {
  const evaluate = compileExpression(template, place);
  return (scope) => {
    const name = evaluate(scope);
    scope.at = at;
    return name;
  };
}

function compileInstantiation(node: Importing, place: Place): (scope: Scope, template: Template) => TemplateModule {
  if (!node.withContext) return (_, template) => template.sharedModule();
  const locals = place.frame.locals();
  return (scope, template) => template.instantiate(scope.context.snapshot(locals(scope)));
}

function compileModule(node: Importing, place: Place): (scope: Scope) => TemplateModule {
  const name = compileTemplateName(node, place);
  const instantiate = compileInstantiation(node, place);
  return (scope) => instantiate(scope, scope.context.session.load(name(scope), scope.template));
}

export function compileInclude(node: StatementOf<'include'>, place: Place): Execute {
  const names = compileTemplateName(node, place);
  const instantiate = compileInstantiation(node, place);
  return (scope) => {
    const template = scope.context.session.select(names(scope), scope.template, node.ignoreMissing);
    if (template) scope.out.append(instantiate(scope, template).rendering, node.at);
  };
}

export function compileImport(node: StatementOf<'import'>, place: Place): Execute {
  const load = compileModule(node, place);
  const filter = node.filter && compileApplication('filter', node.filter, place);
  // A custom tag's result is an ordinary assignment, and so is exported.
  const store = compileStore(node.name, place, filter !== undefined);
  return (scope) => void store(scope, filter ? filter(scope, load(scope)) : load(scope));
}

export function compileFrom(node: StatementOf<'from'>, place: Place): Execute {
  const load = compileModule(node, place);
  const imports = node.names.map(([name, alias]) => ({ name, store: compileStore(alias, place, false) }));
  const notExported = ({ template, context }: Scope, module: TemplateModule, name: string): Undefined =>
    new Undefined(context.strict, () => {
      const where = `line ${positionIn(template, node.at).line}${template.name ? ` in ${repr(template.name)}` : ''}`;
      const hint = suggestion(name, module.names());
      return `the template ${repr(module.name)} (imported on ${where}) does not export the requested name ${repr(name)}${hint}`;
    });
  return (scope) => {
    const module = load(scope);
    for (const { name, store } of imports) {
      const value = module.attribute(name);
      store(scope, value === undefined ? notExported(scope, module, name) : value);
    }
  };
}

export function compileExtends(node: StatementOf<'extends'>, place: Place): Execute {
  if (!place.topLevel) throw new SyntaxFault('cannot use extend from a non top-level scope', node.at);
  const name = compileTemplateName(node, place);
  return (scope) => {
    scope.at = node.at;
    if (scope.parent) throw runtimeError('extended multiple times');
    const template = scope.context.session.load(name(scope), scope.template);
    template.addBlocksTo(scope.context);
    scope.parent = { template, at: node.at };
  };
}

export function compileBlock(node: StatementOf<'block'>, { unit, frame, topLevel }: Place): Execute {
  const { name, at } = node;
  if (unit.blocks.has(name)) throw new SyntaxFault(`block ${repr(name)} defined twice`, at);
  unit.blocks.set(name, node);
  const locals = frame.locals();
  const scoped = (scope: Scope): Context => {
    const { session, blocks, autoescape } = scope.context;
    return Object.assign(new Context(session, scope.context.snapshot(locals(scope)), blocks), { autoescape });
  };
  return (scope) => {
    if (topLevel && scope.parent) return;
    scope.at = at;
    const versions = scope.context.blocks.get(name) as readonly Block[];
    if (node.required && versions.length <= 1) throw runtimeError(`Required block ${repr(name)} not found`);
    scope.out.append(renderBlock(versions[0] as Block, node.scoped ? scoped(scope) : scope.context), at);
  };
}
