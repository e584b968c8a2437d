import { repr } from '@brine/values';
import { Undefined } from '../python/undefined.ts';
import { Macro, type MacroCode } from '../runtime/macro.ts';
import type { Evaluate, Execute } from '../runtime/scope.ts';
import type { StatementOf } from '../syntax/ast.ts';
import { SyntaxFault } from '../syntax/tokens.ts';
import { compileStore } from './assignments.ts';
import { compileCall, compileExpression } from './expressions.ts';
import type { Frame } from './frame.ts';
import { readsFirst, visitExpressions } from './names.ts';
import { type Place, placeWithin } from './place.ts';
import { writeResult } from './printing.ts';

type Definition = StatementOf<'macro' | 'callBlock'>;

export function compileMacro(node: StatementOf<'macro'>, place: Place): Execute {
  const create = compileDefinition(node, node.name, place);
  const store = compileStore(node.name, place);
  return (scope) => void store(scope, create(scope));
}

export function compileCallBlock(node: StatementOf<'callBlock'>, place: Place): Execute {
  const call = compileCall(node.call, place, compileDefinition(node, null, place));
  return (scope) => void writeResult(scope, call(scope), node.at);
}

function declareSpecial({ parameters, body, at }: Definition, frame: Frame): MacroCode['special'] {
  const special: Record<string, number> = {};
  for (const name of readsFirst(body, ['caller', 'kwargs', 'varargs'])) {
    const explicit = parameters.find((parameter) => parameter.name === name);
    if (!explicit) special[name] = frame.declare(name);
    else if (name === 'caller' && !explicit.fallback) {
      throw new SyntaxFault(
        'When defining macros or call blocks the special "caller" argument must be omitted or be given a default.',
        at,
      );
    }
  }
  return special;
}

function compileDefinition(node: Definition, name: string | null, outer: Place): Evaluate {
  const frame = outer.frame.closure();
  const parameters = node.parameters.map((parameter) => parameter.name);
  for (const parameter of parameters) frame.declare(parameter);
  const special = declareSpecial(node, frame);
  visitExpressions(
    node.parameters.map(({ fallback }) => fallback),
    frame,
  );
  const place = placeWithin(outer, frame, node.body, { inLoop: false, silencedByExtends: false });
  const defaults = node.parameters.map((parameter): Evaluate => {
    if (parameter.fallback) return compileExpression(parameter.fallback, place);
    return (scope) => new Undefined(scope.context.strict, () => `parameter ${repr(parameter.name)} was not provided`);
  });
  const execute = place.unit.compileBody(node.body, place);
  const body: Execute = (scope) => {
    frame.enter(scope);
    for (let slot = 0; slot < defaults.length; slot++) {
      if (scope.slots[slot] === undefined) scope.slots[slot] = (defaults[slot] as Evaluate)(scope);
    }
    return execute(scope);
  };
  const code = { name, parameters, special, body, size: frame.layout.size };
  return (scope) => new Macro(code, scope);
}
