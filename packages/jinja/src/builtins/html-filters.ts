import { Dict, dumpJson, repr, str, toBytes, truthy, type Value } from '@brine/values';
import { type Callable, define, defineWithContext } from '../python/callable.ts';
import { isIterable, toList, unpack } from '../python/collections.ts';
import { asIndex, asText } from '../python/convert.ts';
import { stripTags } from '../python/html.ts';
import { escapeHtml, Markup, textOf } from '../python/markup.ts';
import { valueError } from '../python/object.ts';
import { Undefined } from '../python/undefined.ts';
import type { CallContext } from '../types.ts';
import { entriesOf } from './sequence-filters.ts';
import { urlize } from './urlize.ts';

function quoteUrl(value: Value, inQuery: boolean): string {
  const bytes = toBytes(value instanceof Uint8Array ? value : str(value)).toString('latin1');
  return bytes.replace(inQuery ? /[^\w.~-]/g : /[^\w.~/-]/g, (char) =>
    inQuery && char === ' ' ? '+' : `%${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`,
  );
}

function urlEncode(value: Value): string {
  if (textOf(value) !== undefined || !isIterable(value)) return quoteUrl(value, false);
  const pairs = value instanceof Dict ? [...value] : toList(value).map((pair) => unpack(pair, 2));
  return pairs.map((pair) => pair.map((part) => quoteUrl(part, true)).join('=')).join('&');
}

function xmlAttributes(context: CallContext, attributes: Value, leadingSpace: Value): Value {
  const text = entriesOf(attributes)
    .filter(([, value]) => value !== null && !(value instanceof Undefined))
    .map(([name, value]) => {
      if (/[\t-\r />=]/.test(asText(name))) throw valueError(`Invalid character in attribute name: ${repr(name)}`);
      return ` ${escapeHtml(name)}="${escapeHtml(value)}"`;
    })
    .join('')
    .slice(truthy(leadingSpace) ? 0 : 1);
  return context.autoescape ? new Markup(text) : text;
}

function toJson(value: Value, indent: Value): Markup {
  const step = indent === null ? null : (textOf(indent) ?? asIndex(indent));
  const text = dumpJson(value, { sortKeys: true, indent: step });
  return new Markup(text.replace(/[<>&']/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`));
}

const escapeFilter = define('escape', ['s'], (value) => new Markup(escapeHtml(value)));

export const HTML_FILTERS: readonly Callable[] = [
  escapeFilter,
  escapeFilter.alias('e'),
  urlize,
  define('forceescape', ['value'], (value) => new Markup(escapeHtml(str(value)))),
  define('safe', ['value'], (value) => new Markup(str(value))),
  define('striptags', ['value'], (value) => stripTags(str(value))),
  define('urlencode', ['value'], urlEncode),
  define('tojson', ['value', ['indent', null]], toJson),
  defineWithContext('xmlattr', ['d', ['autospace', true]], xmlAttributes),
];
