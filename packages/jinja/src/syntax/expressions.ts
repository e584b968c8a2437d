import type { Value } from '@brine/values';
import type { ArithmeticOperator } from '../python/object.ts';
import { type Application, type Arguments, type ComparisonOperator, type Expression, NO_ARGUMENTS } from './ast.ts';
import { describeToken, type TokenStream } from './tokens.ts';

type Rule = (tokens: TokenStream) => Expression;

export const CONSTANTS = new Map<string, Value>(
  Object.entries({ true: true, True: true, false: false, False: false, none: null, None: null }),
);
const COMPARISONS = ['==', '!=', '<', '<=', '>', '>=', 'in'];

export function parseExpression(tokens: TokenStream): Expression {
  return tokens.nested(parseConditional);
}

/** Expressions with commas between them make a tuple, even without brackets. */
export function parseTuple(tokens: TokenStream, parseItem: Rule = parseExpression, bracketed = false): Expression {
  const { at } = tokens.current;
  const items: Expression[] = [];
  while (!endsTuple(tokens)) {
    const item = parseItem(tokens);
    const more = tokens.skip(',');
    if (!more && items.length === 0) return item;
    items.push(item);
    if (!more) break;
  }
  if (items.length === 0 && !bracketed) tokens.fail(`Expected an expression, got ${describeToken(tokens.current)}`);
  return { kind: 'tuple', items, at };
}

function endsTuple(tokens: TokenStream): boolean {
  return tokens.has('variableEnd') || tokens.has('blockEnd') || tokens.is(')');
}

function parseConditional(tokens: TokenStream): Expression {
  let result = parseOr(tokens);
  while (tokens.skip('if')) {
    const test = parseOr(tokens);
    const whenFalse = tokens.skip('else') ? parseExpression(tokens) : undefined;
    result = { kind: 'conditional', test, whenTrue: result, whenFalse, at: result.at };
  }
  return result;
}

/** An expression in which `if` has no meaning, as in the head of a loop. */
export function parseOr(tokens: TokenStream): Expression {
  return parseLogical(tokens, 'or', parseAnd);
}

function parseAnd(tokens: TokenStream): Expression {
  return parseLogical(tokens, 'and', parseNot);
}

function parseLogical(tokens: TokenStream, operator: 'and' | 'or', parseOperand: Rule): Expression {
  let left = parseOperand(tokens);
  while (tokens.skip(operator)) left = { kind: 'logical', operator, left, right: parseOperand(tokens), at: left.at };
  return left;
}

function parseNot(tokens: TokenStream): Expression {
  const { at } = tokens.current;
  if (tokens.skip('not')) return { kind: 'unary', operator: 'not', subject: tokens.nested(parseNot), at };
  const subject = parseSum(tokens);
  const steps: [ComparisonOperator, Expression][] = [];
  for (;;) {
    if (COMPARISONS.includes(tokens.word)) steps.push([tokens.next().text as ComparisonOperator, parseSum(tokens)]);
    else if (tokens.skipPair('not', 'in')) steps.push(['not in', parseSum(tokens)]);
    else return steps.length === 0 ? subject : { kind: 'compare', subject, steps, at };
  }
}

function parseArithmetic(tokens: TokenStream, operators: readonly string[], parseOperand: Rule): Expression {
  let left = parseOperand(tokens);
  while (operators.includes(tokens.word)) {
    const { text, at } = tokens.next();
    left = { kind: 'arithmetic', operator: text as ArithmeticOperator, left, right: parseOperand(tokens), at };
  }
  return left;
}

function parseSum(tokens: TokenStream): Expression {
  return parseArithmetic(tokens, ['+', '-'], parseConcat);
}

function parseConcat(tokens: TokenStream): Expression {
  const first = parseProduct(tokens);
  const items = [first];
  while (tokens.skip('~')) items.push(parseProduct(tokens));
  return items.length === 1 ? first : { kind: 'concat', items, at: first.at };
}

function parseProduct(tokens: TokenStream): Expression {
  return parseArithmetic(tokens, ['*', '/', '//', '%'], parsePower);
}

/** Unlike Python's, Jinja's `**` groups to the left and binds more loosely than a sign. */
function parsePower(tokens: TokenStream): Expression {
  return parseArithmetic(tokens, ['**'], parseFiltered);
}

function parseFiltered(tokens: TokenStream): Expression {
  let subject = parseSigned(tokens);
  for (;;) {
    if (tokens.skip('|')) {
      const application = parseFilter(tokens);
      subject = { kind: 'filter', subject, application, at: application.at };
    } else if (tokens.skip('is')) subject = parseTest(tokens, subject);
    else if (tokens.is('(')) subject = parseCall(tokens, subject);
    else return subject;
  }
}

function parseSigned(tokens: TokenStream): Expression {
  const operator = tokens.word;
  if (operator !== '-' && operator !== '+') return parsePostfix(tokens);
  const { at } = tokens.next();
  return { kind: 'unary', operator, subject: tokens.nested(parseSigned), at };
}

function parsePostfix(tokens: TokenStream): Expression {
  let subject = parsePrimary(tokens);
  for (;;) {
    if (tokens.skip('.')) subject = parseDotted(tokens, subject);
    else if (tokens.is('[')) subject = parseSubscript(tokens, subject);
    else if (tokens.is('(')) subject = parseCall(tokens, subject);
    else return subject;
  }
}

export function parsePrimary(tokens: TokenStream): Expression {
  const token = tokens.next();
  const { type, text, at } = token;
  if (token.number !== undefined) return { kind: 'constant', value: token.number, at };
  if (type === 'name') {
    const value = CONSTANTS.get(text);
    return value === undefined ? { kind: 'name', name: text, at } : { kind: 'constant', value, at };
  }
  if (type === 'string') {
    let value = text;
    while (tokens.has('string')) value += tokens.next().text;
    return { kind: 'constant', value, at };
  }
  if (type !== 'operator' || !'([{'.includes(text)) tokens.fail(`unexpected ${describeToken(token)}`, at);
  if (text === '[') return { kind: 'list', items: parseList(tokens, ']', parseExpression), at };
  if (text === '{') return { kind: 'dict', entries: parseList(tokens, '}', parseEntry), at };
  const inner = parseTuple(tokens, parseExpression, true);
  tokens.expect(')');
  return inner;
}

/** Items with commas between them, and perhaps one after, up to and including the closing bracket. */
export function parseList<T>(tokens: TokenStream, closer: string, parseItem: (tokens: TokenStream) => T): T[] {
  const items: T[] = [];
  while (!tokens.skip(closer)) {
    items.push(parseItem(tokens));
    if (!tokens.is(closer)) tokens.expect(',');
  }
  return items;
}

function parseEntry(tokens: TokenStream): [Expression, Expression] {
  const key = parseExpression(tokens);
  tokens.expect(':');
  return [key, parseExpression(tokens)];
}

function parseDotted(tokens: TokenStream, subject: Expression): Expression {
  const { type, text, number = null, at } = tokens.next();
  if (type === 'name') return { kind: 'attribute', subject, name: text, at };
  if (type !== 'integer') tokens.fail('expected name or number', at);
  return { kind: 'item', subject, key: { kind: 'constant', value: number, at }, at };
}

function parseSubscript(tokens: TokenStream, subject: Expression): Expression {
  const { at } = tokens.next();
  const subscripts = parseList(tokens, ']', parseBounds);
  const bounds = subscripts.find((parts) => parts.length > 1);
  if (bounds && subscripts.length > 1) tokens.fail('a slice cannot be part of a tuple', at);
  if (bounds) return { kind: 'slice', subject, bounds, at };
  const items = subscripts.flat();
  return {
    kind: 'item',
    subject,
    key: items.length === 1 ? (items[0] as Expression) : { kind: 'tuple', items, at },
    at,
  };
}

/** One expression for an index; two or three for a slice, with None for those left out. */
function parseBounds(tokens: TokenStream): Expression[] {
  const none: Expression = { kind: 'constant', value: null, at: tokens.current.at };
  const bounds = [tokens.is(':') ? none : parseExpression(tokens)];
  while (bounds.length < 3 && tokens.skip(':')) {
    bounds.push([':', ']', ','].includes(tokens.word) ? none : parseExpression(tokens));
  }
  return bounds;
}

function parseCall(tokens: TokenStream, subject: Expression): Expression {
  return { kind: 'call', subject, args: parseArguments(tokens), at: subject.at };
}

function parseArguments(tokens: TokenStream): Arguments {
  const { at } = tokens.expect('(');
  const positional: Expression[] = [];
  const keywords: [string, Expression][] = [];
  let spread: Expression | undefined;
  let spreadKeywords: Expression | undefined;
  const refuseIf = (misplaced: unknown): void => {
    if (misplaced) tokens.fail('invalid syntax for function call expression', at);
  };
  parseList(tokens, ')', () => {
    refuseIf(spreadKeywords);
    if (tokens.skip('**')) spreadKeywords = parseExpression(tokens);
    else if (tokens.skip('*')) {
      refuseIf(spread);
      spread = parseExpression(tokens);
    } else if (tokens.has('name') && tokens.isFollowedBy('=')) {
      const name = tokens.word;
      if (keywords.some(([other]) => other === name)) tokens.fail(`keyword argument repeated: ${name}`);
      tokens.skipPair(name, '=');
      keywords.push([name, parseExpression(tokens)]);
    } else {
      refuseIf(spread || keywords.length > 0);
      positional.push(parseExpression(tokens));
    }
  });
  return { positional, keywords, spread, spreadKeywords };
}

function parseDottedName(tokens: TokenStream): string {
  let name = tokens.expectType('name').text;
  while (tokens.skip('.')) name += `.${tokens.expectType('name').text}`;
  return name;
}

export function parseFilter(tokens: TokenStream): Application {
  const { at } = tokens.current;
  return { name: parseDottedName(tokens), args: tokens.is('(') ? parseArguments(tokens) : NO_ARGUMENTS, at };
}

function parseTest(tokens: TokenStream, subject: Expression): Expression {
  const negated = tokens.skip('not');
  const { at } = tokens.current;
  const application = { name: parseDottedName(tokens), args: parseTestArguments(tokens), at };
  const test: Expression = { kind: 'test', subject, application, at };
  return negated ? { kind: 'unary', operator: 'not', subject: test, at } : test;
}

/** A test may take one argument without brackets: `x is divisibleby 3`. */
function parseTestArguments(tokens: TokenStream): Arguments {
  if (tokens.is('(')) return parseArguments(tokens);
  if (tokens.is('is')) tokens.fail('You cannot chain multiple tests with is');
  const startsValue =
    ['name', 'string', 'integer', 'float'].includes(tokens.current.type) || tokens.is('[') || tokens.is('{');
  if (!startsValue || ['else', 'or', 'and'].includes(tokens.word)) return NO_ARGUMENTS;
  return { positional: [parsePostfix(tokens)], keywords: [] };
}
