import { Tuple, type Value } from '@brine/values';
import { iterate, unpack } from '../python/collections.ts';
import { Loop, type Recurse } from '../runtime/loop.ts';
import { captured } from '../runtime/macro.ts';
import type { Evaluate, Execute, Jump, Scope } from '../runtime/scope.ts';
import type { Expression, Statement, StatementOf } from '../syntax/ast.ts';
import { SyntaxFault } from '../syntax/tokens.ts';
import { compileTarget, declareTarget } from './assignments.ts';
import { compileExpression, compileTruth } from './expressions.ts';
import { Frame } from './frame.ts';
import { leavesOf, readsFirst, someStatement, visitExpressions } from './names.ts';
import { compileFrame, escapes, type Place, placeWithin } from './place.ts';
import { writeResult } from './printing.ts';

type For = StatementOf<'for'>;
type RunLoop = (scope: Scope, items: Value, depth: number, recurse?: Recurse) => Jump;

export function compileFor(node: For, place: Place): Execute {
  someStatement([node], refuseAssigningLoop);
  const items = compileExpression(node.items, place);
  if (node.recursive) return compileRecursive(node, place, items);
  const run = compileLoop(node, place);
  return (scope) => run(scope, items(scope), 0);
}

function refuseAssigningLoop(node: Statement): false {
  const leaf =
    'target' in node && leavesOf(node.target).find(({ kind, name }) => kind === 'variable' && name === 'loop');
  if (leaf) throw new SyntaxFault("Can't assign to special loop variable in for-loop target", leaf.at);
  return false;
}

function compileRecursive(node: For, outer: Place, items: Evaluate): Execute {
  const place = { ...outer, frame: outer.frame.closure(), inLoop: false };
  const run = compileLoop(node, place);
  return (home) => {
    const recurse: Recurse = (level, depth) => {
      const output = home.inner(place.frame.layout.size).run((scope) => run(scope, level, depth, recurse));
      return captured(output, home, escapes(place, home.context));
    };
    writeResult(home, recurse(items(home), 0), node.at);
  };
}

function usesLoopVariable({ recursive, body, otherwise }: For): boolean {
  if (recursive || readsFirst(body, ['loop']).length > 0) return true;
  return someStatement([...body, ...otherwise], (node) => node.kind === 'block' && node.scoped);
}

function compileLoop(node: For, outer: Place): RunLoop {
  const frame = declareTarget(node.target, new Frame(outer.frame));
  const loopSlot = usesLoopVariable(node) ? frame.declare('loop') : undefined;
  const place = placeWithin(outer, frame, node.body, { inLoop: true });
  const filter = node.test && compileFilter(node, node.test, outer);
  const assign = compileTarget(node.target, place);
  const body = compileFrame(node.body, place);
  const otherwise = compileFrame(node.otherwise, placeWithin(outer, new Frame(outer.frame), node.otherwise));
  const { at } = node.items;
  return (scope, items, depth, recurse) => {
    const { session } = scope.context;
    scope.at = at;
    const loop = new Loop(filter ? filter(scope, iterate(items)) : iterate(items), depth, recurse);
    if (loopSlot !== undefined) scope.slots[loopSlot] = loop;
    // As in Jinja, `else` runs unless some iteration reached the end of the body.
    let completed = false;
    for (let item = loop.advance(); item !== undefined; item = loop.advance()) {
      session.step();
      assign(scope, item);
      const jump = body(scope);
      if (jump === 'break') break;
      if (!jump) completed = true;
      scope.at = at;
    }
    return completed ? undefined : otherwise(scope);
  };
}

/** The `if` of a loop has variables of its own, because reading ahead must not disturb the body's. */
function compileFilter({ target }: For, test: Expression, outer: Place) {
  const frame = declareTarget(target, new Frame(outer.frame));
  visitExpressions([test], frame);
  const place = placeWithin(outer, frame, []);
  const assign = compileTarget(target, place);
  const accepts = compileTruth(test, place);
  return function* (scope: Scope, items: Iterable<Value>): Iterable<Value> {
    frame.enter(scope);
    for (const original of items) {
      scope.context.session.step();
      const item = target.kind === 'unpack' ? new Tuple(unpack(original, target.items.length)) : original;
      assign(scope, item);
      if (accepts(scope)) yield item;
    }
  };
}

export function compileJump({ kind, at }: StatementOf<'break' | 'continue'>, place: Place): Execute {
  if (!place.inLoop)
    throw new SyntaxFault(kind === 'break' ? "'break' outside loop" : "'continue' not properly in loop", at);
  return () => kind;
}
