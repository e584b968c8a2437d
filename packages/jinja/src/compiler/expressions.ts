import { Dict, didYouMean, repr, str, Tuple, truthy, typeName, type Value } from '@brine/values';
import { checkTextLength } from '../limits.ts';
import { getAttribute, getItem } from '../methods/access.ts';
import { NO_KEYWORDS, suggestion } from '../python/callable.ts';
import { toList } from '../python/collections.ts';
import { wrongType } from '../python/convert.ts';
import { escapeHtml, Markup, textOf } from '../python/markup.ts';
import { callValue, typeError } from '../python/object.ts';
import { applySign, arithmetic, COMPARISONS } from '../python/operators.ts';
import { slice } from '../python/slices.ts';
import { Undefined } from '../python/undefined.ts';
import { type Evaluate, runtimeError, type Scope } from '../runtime/scope.ts';
import type { Application, Arguments, Expression, ExpressionOf } from '../syntax/ast.ts';
import { SyntaxFault } from '../syntax/tokens.ts';
import type { Place } from './place.ts';

const COMPILERS: { [Kind in Expression['kind']]: (node: ExpressionOf<Kind>, place: Place) => Evaluate } = {
  constant:
    ({ value }) =>
    () =>
      value,
  name: ({ name }, place) => compileName(name, place),
  list: (node, place) => compileAll(node.items, place),
  tuple(node, place) {
    const items = compileAll(node.items, place);
    return (scope) => new Tuple(items(scope));
  },
  dict: compileDict,
  attribute: (node, place) => unary(node, place, (value, scope) => getAttribute(value, node.name, scope.context)),
  item: (node, place) =>
    binary(node.subject, node.key, node.at, place, (value, key, scope) => getItem(value, key, scope.context)),
  slice: ({ subject, bounds, at }, place) =>
    binary(subject, { kind: 'list', items: bounds, at }, at, place, (value, list) => slice(value, list as Value[])),
  call: compileCall,
  filter: compileApplied,
  test: compileApplied,
  unary(node, place) {
    const { operator, subject } = node;
    if (operator !== 'not') return unary(node, place, (value) => applySign(operator, value));
    const test = compileTruth(subject, place);
    return (scope) => !test(scope);
  },
  arithmetic: ({ operator, left, right, at }, place) =>
    binary(left, right, at, place, (a, b) => arithmetic(operator, a, b)),
  logical: compileLogical,
  concat: compileConcat,
  compare: compileComparison,
  conditional: compileConditional,
};

export function compileExpression(node: Expression, place: Place): Evaluate {
  return (COMPILERS[node.kind] as (node: Expression, place: Place) => Evaluate)(node, place);
}

export function compileTruth(node: Expression, place: Place): (scope: Scope) => boolean {
  const evaluate = compileExpression(node, place);
  const { at } = node;
  return (scope) => {
    const value = evaluate(scope);
    scope.at = at;
    return truthy(value);
  };
}

function compileAll(nodes: readonly Expression[], place: Place): (scope: Scope) => Value[] {
  const items = nodes.map((node) => compileExpression(node, place));
  return (scope) => items.map((item) => item(scope));
}

function unary(
  { subject, at }: { subject: Expression; at: number },
  place: Place,
  operate: (value: Value, scope: Scope) => Value,
): Evaluate {
  const evaluate = compileExpression(subject, place);
  return (scope) => {
    const value = evaluate(scope);
    scope.at = value instanceof Undefined ? subject.at : at;
    return operate(value, scope);
  };
}

function binary(
  left: Expression,
  right: Expression,
  at: number,
  place: Place,
  operate: (a: Value, b: Value, scope: Scope) => Value,
): Evaluate {
  const [first, second] = [compileExpression(left, place), compileExpression(right, place)];
  return (scope) => {
    const a = first(scope);
    const b = second(scope);
    scope.at = a instanceof Undefined ? left.at : at;
    return operate(a, b, scope);
  };
}

export function compileName(name: string, { frame }: Place): Evaluate {
  const missing = ({ context }: Scope): Undefined =>
    new Undefined(context.strict, () => {
      const known = [...frame.assignedNames(), ...context.variables().keys().map(str)];
      return `${repr(name)} is undefined${suggestion(name, known)}`;
    });
  const read = frame.reader(name);
  return (scope) => {
    const value = read(scope);
    return value === undefined ? missing(scope) : value;
  };
}

function compileDict(node: ExpressionOf<'dict'>, place: Place): Evaluate {
  const entries = node.entries.map(([key, value]) => ({
    key: compileExpression(key, place),
    value: compileExpression(value, place),
    at: key.at,
  }));
  return (scope) => {
    const dict = new Dict();
    for (const entry of entries) {
      const key = entry.key(scope);
      const value = entry.value(scope);
      scope.at = entry.at;
      dict.set(key, value);
    }
    return dict;
  };
}

function compileLogical({ operator, left, right }: ExpressionOf<'logical'>, place: Place): Evaluate {
  const [first, second] = [compileExpression(left, place), compileExpression(right, place)];
  const decisive = operator === 'or';
  return (scope) => {
    const value = first(scope);
    scope.at = left.at;
    return truthy(value) === decisive ? value : second(scope);
  };
}

function compileConcat({ items }: ExpressionOf<'concat'>, place: Place): Evaluate {
  const evaluate = compileAll(items, place);
  return (scope) => {
    const values = evaluate(scope);
    const html = place.autoescape === true && values.some((value) => value instanceof Markup);
    let text = '';
    for (let index = 0; index < values.length; index++) {
      scope.at = (items[index] as Expression).at;
      text += (html ? escapeHtml : str)(values[index] as Value);
      checkTextLength(text.length);
    }
    return html ? new Markup(text) : text;
  };
}

function compileComparison({ subject, steps }: ExpressionOf<'compare'>, place: Place): Evaluate {
  const first = compileExpression(subject, place);
  const links = steps.map(([operator, operand]) => ({
    holds: COMPARISONS[operator],
    operand: compileExpression(operand, place),
    at: operand.at,
  }));
  return (scope) => {
    let left = first(scope);
    for (const { holds, operand, at } of links) {
      const right = operand(scope);
      scope.at = right instanceof Undefined ? at : subject.at;
      if (!holds(left, right)) return false;
      left = right;
    }
    return true;
  };
}

function compileConditional(node: ExpressionOf<'conditional'>, outer: Place): Evaluate {
  const place = { ...outer, conditional: true };
  const test = compileTruth(node.test, place);
  const whenTrue = compileExpression(node.whenTrue, place);
  // This one is lenient even where all others are strict.
  const whenFalse = node.whenFalse
    ? compileExpression(node.whenFalse, place)
    : () => new Undefined(false, 'the inline if-expression evaluated to false and no else section was defined.');
  return (scope) => (test(scope) ? whenTrue(scope) : whenFalse(scope));
}

interface CompiledArguments {
  /** Adds the positional arguments to `list`. */
  positional(scope: Scope, list: Value[]): Value[];
  keywords(scope: Scope): Dict;
}

function compileArguments(args: Arguments, place: Place): CompiledArguments {
  const compile = (node: Expression): Evaluate => compileExpression(node, place);
  const positional = args.positional.map(compile);
  const keywords = args.keywords.map(([name, node]) => ({ name, value: compile(node) }));
  const spread = args.spread && unary({ subject: args.spread, at: args.spread.at }, place, toList);
  const spreadKeywords = args.spreadKeywords && compile(args.spreadKeywords);
  return {
    positional(scope, list) {
      for (const argument of positional) list.push(argument(scope));
      return spread ? list.concat(spread(scope)) : list;
    },
    keywords(scope) {
      if (keywords.length === 0 && !spreadKeywords) return NO_KEYWORDS;
      const kwargs = new Dict();
      for (const { name, value } of keywords) kwargs.set(name, value(scope));
      if (!spreadKeywords) return kwargs;
      const extra = spreadKeywords(scope);
      scope.at = args.spreadKeywords?.at ?? scope.at;
      return addKeywords(kwargs, extra);
    },
  };
}

function addKeywords(kwargs: Dict, extra: Value): Dict {
  if (!(extra instanceof Dict)) wrongType(extra, `argument after ** must be a mapping, not ${typeName(extra)}`);
  for (const [key, value] of extra) {
    const name = textOf(key) ?? wrongType(key, 'keywords must be strings');
    if (kwargs.has(name)) throw typeError(`got multiple values for keyword argument ${repr(name)}`);
    kwargs.set(name, value);
  }
  return kwargs;
}

/** `caller` is the body of a call block. */
export function compileCall(node: ExpressionOf<'call'>, place: Place, caller?: Evaluate): Evaluate {
  const subject = compileExpression(node.subject, place);
  const { positional, keywords } = compileArguments(node.args, place);
  return (scope) => {
    const callee = subject(scope);
    const args = positional(scope, []);
    const kwargs = caller ? keywords(scope).copy().set('caller', caller(scope)) : keywords(scope);
    scope.at = node.at;
    return callValue(callee, args, kwargs, scope.context);
  };
}

type Apply = (scope: Scope, subject: Value) => Value;

export function compileApplication(kind: 'filter' | 'test', { name, args, at }: Application, place: Place): Apply {
  const known = place.unit.dialect[kind === 'filter' ? 'filters' : 'tests'];
  const callable = known.get(name);
  const unknown = (ending: string): string =>
    `No ${kind} named ${repr(name)}${ending}${didYouMean(name, known.keys())}`;
  if (!callable && !place.conditional) throw new SyntaxFault(unknown('.'), at);
  const { positional, keywords } = compileArguments(args, place);
  return (scope, subject) => {
    const values = positional(scope, [subject]);
    const kwargs = keywords(scope);
    scope.at = at;
    if (!callable) throw runtimeError(unknown(' found.'));
    return callable.call(values, kwargs, scope.context);
  };
}

function compileApplied(node: ExpressionOf<'filter' | 'test'>, place: Place): Evaluate {
  const subject = compileExpression(node.subject, place);
  const apply = compileApplication(node.kind, node.application, place);
  return (scope) => apply(scope, subject(scope));
}
