import { codePointLength, Dict, sliceCodePoints, splitLines, Tuple, truthy, typeName, type Value } from '@brine/values';
import { checkTextLength } from '../limits.ts';
import { encode } from '../python/codecs.ts';
import { toList } from '../python/collections.ts';
import { asIndex, asOptionalText, asText, wrongType } from '../python/convert.ts';
import { textOf } from '../python/markup.ts';
import { typeError, valueError } from '../python/object.ts';
import { sliceBound } from '../python/slices.ts';
import {
  capitalize,
  center,
  expandTabs,
  isLower,
  isTitle,
  isUpper,
  repeat,
  replace,
  split,
  splitFromEnd,
  strip,
  swapCase,
  title,
} from '../python/text.ts';
import { type MethodEntry, methodsOf } from './method.ts';

const method = methodsOf<string>();
const WINDOW = [
  ['start', null],
  ['end', null],
] as const;

/** The part of `text` that a search looks at and where it starts, or undefined if it ends before it starts. */
function windowOf(text: string, start: Value, end: Value): { part: string; offset: number } | undefined {
  if (start === null && end === null) return { part: text, offset: 0 };
  const length = codePointLength(text);
  const resolve = (bound: number): number => (bound < 0 ? Math.max(0, bound + length) : bound);
  const offset = resolve(sliceBound(start) ?? 0);
  const stop = Math.min(length, resolve(sliceBound(end) ?? length));
  return offset > stop ? undefined : { part: sliceCodePoints(text, offset, stop), offset };
}

function searcher(name: string, search: 'indexOf' | 'lastIndexOf', required: boolean): MethodEntry<string> {
  return method(name, ['sub', ...WINDOW], (text, sub, start, end) => {
    const needle = asText(sub);
    const window = windowOf(text, start, end);
    const index = window?.part[search](needle) ?? -1;
    if (window && index >= 0) return window.offset + codePointLength(window.part.slice(0, index));
    if (required) throw valueError('substring not found');
    return -1;
  });
}

function affixTest(name: string, test: 'startsWith' | 'endsWith'): MethodEntry<string> {
  return method(name, ['affix', ...WINDOW], (text, affix, start, end) => {
    const window = windowOf(text, start, end);
    return (affix instanceof Tuple ? affix.items : [affix]).some((item) => {
      const wanted =
        textOf(item) ?? wrongType(item, `${name} first arg must be str or a tuple of str, not ${typeName(item)}`);
      return window?.part[test](wanted);
    });
  });
}

function padder(name: string, pad: (text: string, width: number, fill: string) => string): MethodEntry<string> {
  return method(name, ['width', ['fillchar', ' ']], (text, width, fill) => {
    if (codePointLength(asText(fill)) !== 1) throw typeError('The fill character must be exactly one character long');
    return pad(text, asIndex(width), asText(fill));
  });
}

function partition(text: string, separator: string, fromEnd: boolean): Tuple {
  if (separator === '') throw valueError('empty separator');
  const index = fromEnd ? text.lastIndexOf(separator) : text.indexOf(separator);
  if (index < 0) return new Tuple(fromEnd ? ['', '', text] : [text, '', '']);
  return new Tuple([text.slice(0, index), separator, text.slice(index + separator.length)]);
}

export function joinTexts(texts: readonly string[], separator: string): string {
  checkTextLength(texts.reduce((total, text) => total + text.length + separator.length, 0));
  return texts.join(separator);
}

function join(separator: string, items: Value): string {
  const texts = toList(items).map(
    (item, index) =>
      textOf(item) ?? wrongType(item, `sequence item ${index}: expected str instance, ${typeName(item)} found`),
  );
  return joinTexts(texts, separator);
}

function count(text: string, sub: Value, start: Value, end: Value): number {
  const needle = asText(sub);
  const window = windowOf(text, start, end);
  if (!window) return 0;
  return needle === '' ? codePointLength(window.part) + 1 : window.part.split(needle).length - 1;
}

function zeroFill(text: string, width: Value): string {
  const signLength = /^[-+]/.test(text) ? 1 : 0;
  return text.slice(0, signLength) + repeat('0', asIndex(width) - codePointLength(text)) + text.slice(signLength);
}

function codeOf(char: string): number {
  if (codePointLength(char) !== 1) throw valueError('string keys in translate table must be of length 1');
  return char.codePointAt(0) as number;
}

function makeTable(from: Value, to: Value, dropped: Value): Dict {
  if (from instanceof Dict && to === null) {
    return new Dict([...from].map(([key, value]) => [typeof key === 'string' ? codeOf(key) : asIndex(key), value]));
  }
  const [keys, values] = [[...asText(from)].map(codeOf), [...asText(to)].map(codeOf)];
  if (keys.length !== values.length) throw valueError('the first two maketrans arguments must have equal length');
  const table = new Dict(keys.map((key, index) => [key, values[index] as number]));
  for (const char of asText(dropped)) table.set(codeOf(char), null);
  return table;
}

function translate(text: string, table: Value): string {
  if (!(table instanceof Dict)) wrongType(table, `the translation table must be a dict, not ${typeName(table)}`);
  return text.replace(/./gsu, (char) => {
    const mapped = table.get(codeOf(char));
    if (mapped === undefined) return char;
    return typeof mapped === 'number' ? String.fromCodePoint(mapped) : asText(mapped ?? '');
  });
}

const CLASSES: Readonly<Record<string, RegExp>> = {
  isalpha: /^\p{L}+$/u,
  isalnum: /^[\p{L}\p{N}]+$/u,
  isascii: /^\p{ASCII}*$/u,
  isdecimal: /^\p{Nd}+$/u,
  isdigit: /^[\p{Nd}²³¹⁰⁴-⁹₀-₉①-⑨]+$/u,
  isnumeric: /^[\p{N}〇一二三四五六七八九十百千万億]+$/u,
  isidentifier: /^[\p{XID_Start}_]\p{XID_Continue}*$/u,
  isprintable: /^(?: |[^\p{C}\p{Z}])*$/u,
};
const SPLITTING = [
  ['sep', null],
  ['maxsplit', -1],
] as const;

/** All but `format` and `format_map`, which look into other values. */
export const STRING_METHODS = new Map([
  ...Object.entries(CLASSES).map(([name, pattern]) => method(name, [], (text) => pattern.test(text))),
  method('isspace', [], (text) => text !== '' && strip(text) === ''),
  method('islower', [], isLower),
  method('isupper', [], isUpper),
  method('istitle', [], isTitle),
  method('lower', [], (text) => text.toLowerCase()),
  method('upper', [], (text) => text.toUpperCase()),
  method('casefold', [], (text) => text.toLowerCase().toUpperCase().toLowerCase().replaceAll('ς', 'σ')),
  method('capitalize', [], capitalize),
  method('title', [], title),
  method('swapcase', [], swapCase),
  method('strip', [['chars', null]], (text, chars) => strip(text, asOptionalText(chars))),
  method('lstrip', [['chars', null]], (text, chars) => strip(text, asOptionalText(chars), 'start')),
  method('rstrip', [['chars', null]], (text, chars) => strip(text, asOptionalText(chars), 'end')),
  method('removeprefix', ['prefix'], (text, prefix) =>
    text.startsWith(asText(prefix)) ? text.slice(asText(prefix).length) : text,
  ),
  method('removesuffix', ['suffix'], (text, suffix) =>
    text.endsWith(asText(suffix)) ? text.slice(0, text.length - asText(suffix).length) : text,
  ),
  method('split', SPLITTING, (text, separator, limit) => split(text, asOptionalText(separator), asIndex(limit))),
  method('rsplit', SPLITTING, (text, separator, limit) =>
    splitFromEnd(text, asOptionalText(separator), asIndex(limit)),
  ),
  method('splitlines', [['keepends', false]], (text, keepEnds) => splitLines(text, truthy(keepEnds))),
  method('partition', ['sep'], (text, separator) => partition(text, asText(separator), false)),
  method('rpartition', ['sep'], (text, separator) => partition(text, asText(separator), true)),
  method('join', ['iterable'], join),
  method('replace', ['old', 'new', ['count', -1]], (text, old, next, limit) =>
    replace(text, asText(old), asText(next), asIndex(limit)),
  ),
  method('count', ['sub', ...WINDOW], count),
  searcher('find', 'indexOf', false),
  searcher('rfind', 'lastIndexOf', false),
  searcher('index', 'indexOf', true),
  searcher('rindex', 'lastIndexOf', true),
  affixTest('startswith', 'startsWith'),
  affixTest('endswith', 'endsWith'),
  padder('center', center),
  padder('ljust', (text, width, fill) => text + repeat(fill, width - codePointLength(text))),
  padder('rjust', (text, width, fill) => repeat(fill, width - codePointLength(text)) + text),
  method('zfill', ['width'], zeroFill),
  method('expandtabs', [['tabsize', 8]], (text, size) => expandTabs(text, asIndex(size))),
  method('maketrans', ['x', ['y', null], ['z', '']], (_, from, to, dropped) => makeTable(from, to, dropped)),
  method('translate', ['table'], translate),
  method(
    'encode',
    [
      ['encoding', 'utf-8'],
      ['errors', 'strict'],
    ],
    (text, encoding, errors) => encode(text, asText(encoding), asText(errors)),
  ),
]);
