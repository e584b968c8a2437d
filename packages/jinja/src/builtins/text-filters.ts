import { type Dict, PyError, splitLines, str, Tuple, truthy, type Value, wrapText } from '@brine/values';
import { joinTexts } from '../methods/string.ts';
import { type Callable, define, defineWithContext } from '../python/callable.ts';
import { lengthOf } from '../python/collections.ts';
import { asIndex, asOptionalText, asText } from '../python/convert.ts';
import { escapeHtml, isHtml, Markup, softText, textLike, textOf } from '../python/markup.ts';
import { valueError } from '../python/object.ts';
import { arithmetic } from '../python/operators.ts';
import { slice } from '../python/slices.ts';
import { capitalize, center, repeat, replace, SPACE, splitFromEnd, strip, WORD } from '../python/text.ts';
import { runtimeError } from '../runtime/scope.ts';
import type { CallContext } from '../types.ts';

function transform(name: string, change: (text: string) => string): Callable {
  return define(name, ['s'], (value) => textLike(value, change(str(value))));
}

const TITLE_WORD = new RegExp(`((?!${SPACE})[^-({[<])((?:(?!${SPACE})[^-({[<])*)`, 'gu');

function replaceFilter(context: CallContext, value: Value, old: Value, next: Value, count: Value): Value {
  const html = context.autoescape && (value instanceof Markup || isHtml(old) || (isHtml(next) && !isHtml(value)));
  const textFor = html ? escapeHtml : str;
  const text = replace(textFor(value), str(old), textFor(next), count === null ? -1 : asIndex(count));
  return html ? new Markup(text) : text;
}

function indent(value: Value, width: Value, first: Value, blank: Value): Value {
  const margin = textOf(width) ?? repeat(' ', asIndex(width));
  const indents = (line: string, index: number): boolean =>
    index === 0 ? truthy(first) : line !== '' || truthy(blank);
  const lines = splitLines(`${asText(value)}\n`).map((line, index) => (indents(line, index) ? margin + line : line));
  return textLike(value, joinTexts(lines, '\n'));
}

const TRUNCATE_LEEWAY = 5;

function truncate(value: Value, length: Value, killWords: Value, ending: Value, leeway: Value): Value {
  const kept = asIndex(length) - lengthOf(ending);
  const slack = asIndex(leeway ?? TRUNCATE_LEEWAY);
  if (kept < 0) throw new PyError('AssertionError', `expected length >= ${lengthOf(ending)}, got ${str(length)}`);
  if (slack < 0) throw new PyError('AssertionError', `expected leeway >= 0, got ${slack}`);
  if (lengthOf(value) <= asIndex(length) + slack) return value;
  const head = slice(value, [null, kept]);
  return arithmetic(
    '+',
    truthy(killWords) ? head : textLike(head, splitFromEnd(asText(head), ' ', 1)[0] as string),
    ending,
  );
}

function wordWrap(
  context: CallContext,
  value: Value,
  width: Value,
  breakLong: Value,
  separator: Value,
  hyphens: Value,
): string {
  const wrapped = splitLines(asText(value)).flatMap((line) => {
    if (asIndex(width) <= 0) throw valueError(`invalid width ${str(width)} (must be > 0)`);
    const options = { width: asIndex(width), breakLongWords: truthy(breakLong), breakOnHyphens: truthy(hyphens) };
    const pieces = wrapText(line, { ...options, replaceWhitespace: false });
    return pieces.length > 0 ? pieces : [''];
  });
  return joinTexts(wrapped, asText(separator ?? context.syntax.newlineSequence));
}

function format(template: Value, args: Value[], kwargs: Dict): Value {
  if (args.length > 0 && kwargs.size > 0)
    throw runtimeError("can't handle positional and keyword arguments at the same time");
  return arithmetic('%', softText(template), kwargs.size > 0 ? kwargs : new Tuple(args));
}

export const TEXT_FILTERS: readonly Callable[] = [
  transform('upper', (text) => text.toUpperCase()),
  transform('lower', (text) => text.toLowerCase()),
  transform('capitalize', capitalize),
  define('title', ['s'], (value) =>
    str(value).replace(TITLE_WORD, (_, first, rest) => first.toUpperCase() + rest.toLowerCase()),
  ),
  define('string', ['s'], softText),
  define('trim', ['value', ['chars', null]], (value, chars) =>
    textLike(value, strip(str(value), asOptionalText(chars))),
  ),
  define('center', ['value', ['width', 80]], (value, width) => textLike(value, center(str(value), asIndex(width)))),
  define('format', ['value', '*args', '**kwargs'], format),
  define('indent', ['s', ['width', 4], ['first', false], ['blank', false]], indent),
  define('truncate', ['s', ['length', 255], ['killwords', false], ['end', '...'], ['leeway', null]], truncate),
  define('wordcount', ['s'], (value) => str(value).match(new RegExp(`${WORD}+`, 'gu'))?.length ?? 0),
  defineWithContext('replace', ['s', 'old', 'new', ['count', null]], replaceFilter),
  defineWithContext(
    'wordwrap',
    ['s', ['width', 79], ['break_long_words', true], ['wrapstring', null], ['break_on_hyphens', true]],
    wordWrap,
  ),
];
