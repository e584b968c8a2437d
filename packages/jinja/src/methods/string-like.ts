import { asBuffer, type Bytes, Tuple, typeName, type Value } from '@brine/values';
import { decode } from '../python/codecs.ts';
import { bytesOrByte, toList } from '../python/collections.ts';
import { asText, wrongType } from '../python/convert.ts';
import { stripTags, unescapeHtml } from '../python/html.ts';
import { escapeHtml, Markup, textOf } from '../python/markup.ts';
import { type Method, type MethodEntry, methodsOf } from './method.ts';
import { STRING_METHODS } from './string.ts';

/** Converts a value, or the members of a list or tuple. */
function mapTexts(value: Value, convert: (member: Value) => Value): Value {
  if (value instanceof Tuple) return new Tuple(value.items.map(convert));
  return Array.isArray(value) ? value.map(convert) : convert(value);
}

/** The position of the argument that a Markup escapes before using. */
const ESCAPED_ARGUMENTS = new Map(Object.entries({ replace: 1, center: 1, ljust: 1, rjust: 1 }));

function forMarkup([name, method]: MethodEntry<string>): MethodEntry<Markup> {
  const prepare = (arg: Value, index: number): Value => {
    if (name === 'join') return toList(arg).map(escapeHtml);
    return index === ESCAPED_ARGUMENTS.get(name) ? escapeHtml(arg) : arg;
  };
  const wrap = (result: Value): Value => (typeof result === 'string' ? new Markup(result) : result);
  return [name, (self, args, kwargs, context) => mapTexts(method(self.text, args.map(prepare), kwargs, context), wrap)];
}

const markupMethod = methodsOf<Markup>();

export const MARKUP_METHODS = new Map([
  ...[...STRING_METHODS].map(forMarkup),
  markupMethod('striptags', [], (self) => stripTags(self.text)),
  markupMethod('unescape', [], (self) => unescapeHtml(self.text)),
  markupMethod('escape', ['s'], (_, value) => new Markup(escapeHtml(value))),
]);

// Bytes borrow the string methods. Those with no case or spacing in ASCII go to private-use characters, which have none.
const PRIVATE_USE = 0xe000;

function bytesAsText(bytes: Bytes): string {
  return Array.from(bytes, (byte) =>
    String.fromCharCode(byte > 0x7f || (byte >= 0x1c && byte <= 0x1f) ? PRIVATE_USE + byte : byte),
  ).join('');
}

function toTextArgument(value: Value): Value {
  if (textOf(value) !== undefined) wrongType(value, `a bytes-like object is required, not '${typeName(value)}'`);
  return value instanceof Uint8Array ? bytesAsText(value) : value;
}

function toBytesResult(value: Value): Value {
  // Latin-1 keeps the low byte of each character.
  return typeof value === 'string' ? Buffer.from(value, 'latin1') : value;
}

function forBytes([name, method]: MethodEntry<string>): MethodEntry<Bytes> {
  const searches = /^(?:count|r?find|r?index)$/.test(name);
  const prepare = (arg: Value, index: number): Value => {
    if (name === 'join') return toList(arg).map(toTextArgument);
    return mapTexts(searches && index === 0 ? bytesOrByte(arg) : arg, toTextArgument);
  };
  const adapted: Method<Bytes> = (self, args, kwargs, context) => {
    const keywords = kwargs.copy();
    for (const [key, value] of kwargs) keywords.set(key, toTextArgument(value));
    return mapTexts(method(bytesAsText(self), args.map(prepare), keywords, context), toBytesResult);
  };
  return [name, adapted];
}

const TEXT_ONLY = /^(?:encode|casefold|maketrans|translate|is(?:decimal|numeric|identifier|printable))$/;
const bytesMethod = methodsOf<Bytes>();

export const BYTES_METHODS = new Map([
  ...[...STRING_METHODS].filter(([name]) => !TEXT_ONLY.test(name)).map(forBytes),
  bytesMethod('isascii', [], (self) => self.every((byte) => byte < 0x80)),
  bytesMethod('hex', [['sep', '']], (self, separator) =>
    (asBuffer(self).toString('hex').match(/../g) ?? []).join(asText(separator)),
  ),
  bytesMethod(
    'decode',
    [
      ['encoding', 'utf-8'],
      ['errors', 'strict'],
    ],
    (self, encoding, errors) => decode(self, asText(encoding), asText(errors)),
  ),
]);
