import {
  braceFormat,
  codePoints,
  Dict,
  type FieldAccess,
  formatValue,
  PyObject,
  PySet,
  repr,
  sequenceItems,
  str,
  Tuple,
  typeName,
  type Value,
} from '@brine/values';
import { Callable, defineWithContext, suggestion } from '../python/callable.ts';
import { DictView, Group, Range } from '../python/collections.ts';
import { integerOf, wrongType } from '../python/convert.ts';
import { escapeHtml, isHtml, Markup, textLike, textOf } from '../python/markup.ts';
import { protocolOf, valueError } from '../python/object.ts';
import { Undefined } from '../python/undefined.ts';
import type { CallContext } from '../types.ts';
import {
  DICT_METHODS,
  LIST_METHODS,
  ORDERED_DICT_METHODS,
  RANGE_METHODS,
  SET_METHODS,
  TUPLE_METHODS,
  VIEW_METHODS,
} from './containers.ts';
import { bindMethod } from './method.ts';
import { numberAttribute } from './numbers.ts';
import { STRING_METHODS } from './string.ts';
import { BYTES_METHODS, MARKUP_METHODS } from './string-like.ts';

/** `value.name`: an attribute, or else an item, or else an undefined value. */
export function getAttribute(value: Value, name: string, context: CallContext): Value {
  const attribute = findAttribute(value, name, context);
  if (attribute !== undefined) return attribute;
  const item = findItem(value, name, context);
  return item === undefined ? missing(value, name, context) : item;
}

/** `value[key]`: an item, or else an attribute, or else an undefined value. */
export function getItem(value: Value, key: Value, context: CallContext): Value {
  const item = findItem(value, key, context);
  if (item !== undefined) return item;
  const name = textOf(key);
  const attribute = name === undefined ? undefined : findAttribute(value, name, context);
  return attribute === undefined ? missing(value, key, context) : attribute;
}

/** Every attribute comes from a table or from `Protocol`: no name from a template ever indexes a JavaScript object. */
export function findAttribute(value: Value, name: string, context: CallContext): Value | undefined {
  if (value instanceof Dict) return bindMethod(value.ordered ? ORDERED_DICT_METHODS : DICT_METHODS, value, name);
  if (typeof value === 'string') return bindMethod(STRING_METHODS, value, name) ?? formatMethod(value, name);
  if (Array.isArray(value)) return bindMethod(LIST_METHODS, value, name);
  if (value instanceof PyObject) return objectAttribute(value, name, context);
  if (value instanceof Group && (name === 'grouper' || name === 'list')) return value.items[name === 'list' ? 1 : 0];
  if (value instanceof Tuple) return bindMethod(TUPLE_METHODS, value, name);
  if (value instanceof PySet) return bindMethod(SET_METHODS, value, name);
  if (value instanceof Uint8Array) return bindMethod(BYTES_METHODS, value, name);
  return value === null ? undefined : numberAttribute(typeof value === 'boolean' ? Number(value) : value, name);
}

function objectAttribute(object: PyObject, name: string, context: CallContext): Value | undefined {
  if (object instanceof Markup) return bindMethod(MARKUP_METHODS, object, name) ?? formatMethod(object, name);
  if (object instanceof DictView) return object.part === 'values' ? undefined : bindMethod(VIEW_METHODS, object, name);
  if (object instanceof Range) {
    return name === 'start' || name === 'stop' || name === 'step'
      ? object[name]
      : bindMethod(RANGE_METHODS, object, name);
  }
  const own = protocolOf(object)?.attribute?.(name, context);
  const found = own === undefined ? context.extensions.attribute?.(object, name) : own;
  return found !== undefined && name.startsWith('_')
    ? new Undefined(context.strict, unsafeAccess(object, name))
    : found;
}

function findItem(value: Value, key: Value, context: CallContext): Value | undefined {
  if (value instanceof Dict) return typeof key === 'string' || isHashable(key) ? value.get(key) : undefined;
  const text = textOf(value);
  const items = text === undefined ? (value instanceof Uint8Array ? value : sequenceItems(value)) : codePoints(text);
  if (items === undefined) return protocolOf(value)?.item?.(key, context);
  const index = integerOf(key);
  const item = index === undefined ? undefined : items.at(Number(index));
  return typeof item === 'string' ? textLike(value, item) : item;
}

function isHashable(key: Value): boolean {
  if (key instanceof Tuple) return key.items.every(isHashable);
  return !(Array.isArray(key) || key instanceof Dict || key instanceof PySet);
}

function unsafeAccess(value: Value, name: string): string {
  return `access to attribute ${repr(name)} of '${typeName(value)}' object is unsafe.`;
}

export function missing(value: Value, key: Value, context: CallContext): Undefined {
  return new Undefined(context.strict, () => {
    const owner = value === null ? 'None' : `${typeName(value)} object`;
    const name = textOf(key);
    if (name === undefined) return `${owner} has no element ${repr(key)}`;
    if (/^__\w+__$/.test(name)) return unsafeAccess(value, name);
    return `'${owner}' has no attribute ${repr(name)}${suggestion(name, knownNames(value))}`;
  });
}

function knownNames(value: Value): Iterable<string> {
  if (value instanceof Dict) return [...value.keys().map(str), ...DICT_METHODS.keys()];
  if (Array.isArray(value)) return LIST_METHODS.keys();
  if (value instanceof PySet) return SET_METHODS.keys();
  return textOf(value) === undefined ? (protocolOf(value)?.names?.() ?? []) : ['format', ...STRING_METHODS.keys()];
}

function formatMethod(template: string | Markup, name: string): Callable | undefined {
  if (name === 'format') return new Callable(name, (args, kwargs, context) => format(template, args, kwargs, context));
  if (name !== 'format_map') return undefined;
  return defineWithContext(name, ['mapping'], (context, mapping) => {
    if (!(mapping instanceof Dict)) wrongType(mapping, `format_map() needs a mapping, not ${typeName(mapping)}`);
    return format(template, [], mapping, context);
  });
}

function format(template: string | Markup, args: readonly Value[], kwargs: Dict, context: CallContext): Value {
  const access: FieldAccess = {
    attribute: (value, name) => getAttribute(value, name, context),
    item: (value, key) => getItem(value, key, context),
    format: template instanceof Markup ? formatHtml : formatValue,
  };
  return textLike(template, braceFormat(str(template), args, kwargs, access));
}

function formatHtml(value: Value, spec: string): string {
  if (!isHtml(value)) return escapeHtml(formatValue(value, spec));
  if (spec !== '') throw valueError('Unsupported format specification for Markup.');
  return str(value);
}
