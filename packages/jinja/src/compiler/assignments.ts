import { str, type Value } from '@brine/values';
import { unpack } from '../python/collections.ts';
import { Markup } from '../python/markup.ts';
import { Namespace } from '../runtime/namespace.ts';
import { Output } from '../runtime/output.ts';
import { type Execute, type Jump, runtimeError, type Scope } from '../runtime/scope.ts';
import type { StatementOf, Target } from '../syntax/ast.ts';
import { compileApplication, compileExpression, compileName } from './expressions.ts';
import { Frame } from './frame.ts';
import { leavesOf, operandsOfFilters, visitExpressions } from './names.ts';
import { compileFrame, escapes, type Place, placeWithin } from './place.ts';
import { writeResult } from './printing.ts';

type Assign = (scope: Scope, value: Value) => void;

export function compileStore(name: string, { frame, topLevel }: Place, exported = true): Assign {
  const slot = frame.slotOf(name);
  return (scope, value) => {
    scope.slots[slot] = value;
    if (topLevel) scope.context.assign(name, value, exported);
  };
}

export function compileTarget(target: Target, place: Place): Assign {
  if (target.kind === 'variable') return compileStore(target.name, place);
  if (target.kind === 'member') {
    const owner = compileName(target.name, place);
    return (scope, value) => {
      const namespace = owner(scope);
      scope.at = target.at;
      if (!(namespace instanceof Namespace)) throw runtimeError('cannot assign attribute on non-namespace object');
      namespace.members.set(target.attribute, value);
    };
  }
  const parts = target.items.map((item) => compileTarget(item, place));
  return (scope, value) => {
    scope.at = target.at;
    const items = unpack(value, parts.length);
    for (let index = 0; index < parts.length; index++) (parts[index] as Assign)(scope, items[index] as Value);
  };
}

export function declareTarget(target: Target, frame: Frame): Frame {
  for (const { name } of leavesOf(target)) frame.declare(name);
  return frame;
}

export function compileSet(node: StatementOf<'set'>, place: Place): Execute {
  const value = compileExpression(node.value, place);
  const assign = compileTarget(node.target, place);
  return (scope) => void assign(scope, value(scope));
}

export function compileWith({ bindings, body }: StatementOf<'with'>, outer: Place): Execute {
  const frame = bindings.reduce((inner, [target]) => declareTarget(target, inner), new Frame(outer.frame));
  const place = placeWithin(outer, frame, body);
  const steps = bindings.map(([target, value]) => ({
    assign: compileTarget(target, place),
    value: compileExpression(value, outer),
  }));
  const execute = compileFrame(body, place);
  return (scope) => {
    for (const { assign, value } of steps) assign(scope, value(scope));
    return execute(scope);
  };
}

/** Runs a body aside, and hands its text, filtered, to `use`. Leaving a loop from within drops the text. */
function compileCapture(node: StatementOf<'setBlock' | 'filterBlock'>, place: Place, use: Assign): Execute {
  visitExpressions(operandsOfFilters(node.filters), place.frame);
  const execute = compileFrame(node.body, place);
  const filters = node.filters.map((filter) => compileApplication('filter', filter, place));
  return (scope): Jump => {
    const { out, context } = scope;
    scope.out = new Output(scope.template);
    const jump = execute(scope);
    const { text } = scope.out;
    context.session.lastCapture = scope.out;
    scope.out = out;
    if (jump) return jump;
    const subject = filters.length > 0 && escapes(place, context) ? new Markup(text) : text;
    use(
      scope,
      filters.reduce<Value>((value, filter) => filter(scope, value), subject),
    );
    return undefined;
  };
}

export function compileSetBlock(node: StatementOf<'setBlock'>, outer: Place): Execute {
  const assign = compileTarget(node.target, outer);
  const place = placeWithin(outer, new Frame(outer.frame), node.body, { silencedByExtends: false });
  return compileCapture(node, place, (scope, value) =>
    assign(scope, scope.context.autoescape ? new Markup(str(value)) : value),
  );
}

export function compileFilterBlock(node: StatementOf<'filterBlock'>, outer: Place): Execute {
  const place = placeWithin(outer, new Frame(outer.frame), node.body);
  return compileCapture(node, place, (scope, value) => writeResult(scope, value, node.at));
}
