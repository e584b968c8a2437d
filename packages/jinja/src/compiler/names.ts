import type { Application, Arguments, Body, Expression, MacroDefinition, Statement, Target } from '../syntax/ast.ts';

/** Hears of each use of a variable. `conditional` is true within an `if`. */
export interface NameVisitor {
  read(name: string): void;
  write(name: string, conditional: boolean): void;
}

type Operands = readonly (Expression | undefined)[];

function operandsOfCall({ positional, keywords, spread, spreadKeywords }: Arguments): Operands {
  return [...positional, ...keywords.map(([, value]) => value), spread, spreadKeywords];
}

export function operandsOfFilters(filters: readonly Application[]): Operands {
  return filters.flatMap(({ args }) => operandsOfCall(args));
}

function operandsOf(node: Expression): Operands {
  switch (node.kind) {
    case 'constant':
    case 'name':
      return [];
    case 'list':
    case 'tuple':
    case 'concat':
      return node.items;
    case 'dict':
      return node.entries.flat();
    case 'attribute':
    case 'unary':
      return [node.subject];
    case 'item':
      return [node.subject, node.key];
    case 'slice':
      return [node.subject, ...node.bounds];
    case 'call':
      return [node.subject, ...operandsOfCall(node.args)];
    case 'filter':
    case 'test':
      return [node.subject, ...operandsOfCall(node.application.args)];
    case 'arithmetic':
    case 'logical':
      return [node.left, node.right];
    case 'compare':
      return [node.subject, ...node.steps.map(([, operand]) => operand)];
    case 'conditional':
      return [node.test, node.whenTrue, node.whenFalse];
  }
}

export function visitExpressions(nodes: Operands, visitor: NameVisitor): void {
  for (const node of nodes) {
    if (node?.kind === 'name') visitor.read(node.name);
    else if (node) visitExpressions(operandsOf(node), visitor);
  }
}

export function leavesOf(target: Target): Exclude<Target, { kind: 'unpack' }>[] {
  return target.kind === 'unpack' ? target.items.flatMap(leavesOf) : [target];
}

/** What a statement reads and writes where it stands, and what it holds in frames of their own. */
interface Parts {
  readonly reads?: Operands;
  readonly target?: Target;
  readonly defines?: readonly string[];
  readonly inner?: { readonly declares?: readonly string[]; readonly reads?: Operands; readonly body: Body };
}

function insideMacro({ parameters, body }: MacroDefinition): Parts['inner'] {
  return { declares: parameters.map(({ name }) => name), reads: parameters.map(({ fallback }) => fallback), body };
}

function namesOf(target: Target): string[] {
  return leavesOf(target).map(({ name }) => name);
}

function partsOf(node: Statement): Parts {
  switch (node.kind) {
    case 'print':
    case 'do':
      return { reads: [node.value] };
    case 'set':
      return { reads: [node.value], target: node.target };
    case 'setBlock':
      return { target: node.target, inner: { reads: operandsOfFilters(node.filters), body: node.body } };
    case 'filterBlock':
      return { reads: operandsOfFilters(node.filters), inner: node };
    case 'for':
      return {
        reads: [node.items],
        inner: { declares: namesOf(node.target), reads: [node.test], body: [...node.body, ...node.otherwise] },
      };
    case 'with':
      return {
        reads: node.bindings.map(([, value]) => value),
        inner: { declares: node.bindings.flatMap(([target]) => namesOf(target)), body: node.body },
      };
    case 'autoescape':
      return { inner: { reads: [node.value], body: node.body } };
    case 'macro':
      return { defines: [node.name], inner: insideMacro(node) };
    case 'callBlock':
      return { reads: [node.call], inner: insideMacro(node) };
    case 'extends':
    case 'include':
      return { reads: [node.template] };
    case 'import':
      return { reads: [node.template], defines: [node.name] };
    case 'from':
      return { reads: [node.template], defines: node.names.map(([, alias]) => alias) };
    default:
      return {};
  }
}

/** Visits the names that one frame uses, in order; with `deep`, those of the frames within it too. Never blocks. */
export function visitBody(body: Body, visitor: NameVisitor, deep = false, conditional = false): void {
  for (const node of body) {
    if (node.kind === 'if') {
      for (const branch of node.branches) {
        visitExpressions([branch.test], visitor);
        visitBody(branch.body, visitor, deep, true);
      }
      visitBody(node.otherwise, visitor, deep, true);
    } else if (node.kind === 'timed') {
      visitExpressions([node.label], visitor);
      visitBody(node.body, visitor, deep, conditional);
    } else {
      visitParts(partsOf(node), visitor, deep, conditional);
    }
  }
}

function visitParts(parts: Parts, visitor: NameVisitor, deep: boolean, conditional: boolean): void {
  const { reads = [], target, defines = [], inner } = parts;
  visitExpressions(reads, visitor);
  for (const { kind, name } of target ? leavesOf(target) : []) {
    if (kind === 'member') visitor.read(name);
    else visitor.write(name, conditional);
  }
  for (const name of defines) visitor.write(name, conditional);
  if (!deep || !inner) return;
  for (const name of inner.declares ?? []) visitor.write(name, conditional);
  visitExpressions(inner.reads ?? [], visitor);
  visitBody(inner.body, visitor, true);
}

/** Jinja provides `loop`, `caller` and their kin only to a body that reads them before it defines them. */
export function readsFirst<Name extends string>(body: Body, names: readonly Name[]): Name[] {
  const first = new Map<string, boolean>();
  const note = (name: string, read: boolean): void => {
    if (!first.has(name)) first.set(name, read);
  };
  visitBody(body, { read: (name) => note(name, true), write: (name) => note(name, false) }, true);
  return names.filter((name) => first.get(name));
}

function bodiesOf(node: Statement): Body[] {
  if (node.kind === 'if') return [...node.branches.map(({ body }) => body), node.otherwise];
  if (node.kind === 'for') return [node.body, node.otherwise];
  return 'body' in node ? [node.body] : [];
}

export function someStatement(body: Body, matches: (node: Statement) => boolean): boolean {
  return body.some((node) => matches(node) || bodiesOf(node).some((inner) => someStatement(inner, matches)));
}
