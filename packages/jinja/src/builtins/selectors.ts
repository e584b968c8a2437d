import { type Dict, didYouMean, repr, str, truthy, type Value } from '@brine/values';
import { getItem } from '../methods/access.ts';
import { type Callable, defineWithContext } from '../python/callable.ts';
import { iterate } from '../python/collections.ts';
import { textOf } from '../python/markup.ts';
import { PyIterator } from '../python/object.ts';
import { Undefined } from '../python/undefined.ts';
import { runtimeError } from '../runtime/scope.ts';
import type { CallContext } from '../types.ts';

export type Getter = (item: Value) => Value;

/** Reads a dotted path such as `'address.0.city'`. None stands for the item itself. */
export function attributeGetter(context: CallContext, attribute: Value, fallback: Value = null): Getter {
  const path = textOf(attribute)
    ?.split('.')
    .map((part) => (/^\d+$/.test(part) ? Number(part) : part));
  const keys = path ?? (attribute === null ? [] : [attribute]);
  return (item) => {
    let value = item;
    for (const key of keys) {
      value = getItem(value, key, context);
      if (fallback !== null && value instanceof Undefined) value = fallback;
    }
    return value;
  };
}

/** Applies the filter or test whose name is the first argument. The name is looked up only when there is an item. */
function byName(context: CallContext, kind: 'filter' | 'test', [name = null, ...args]: Value[], kwargs: Dict): Getter {
  const known = kind === 'filter' ? context.filters : context.tests;
  return (item) => {
    if (name instanceof Undefined) name.fail();
    const callable = known.get(str(name));
    if (!callable) throw runtimeError(`No ${kind} named ${repr(name)}.${didYouMean(str(name), known.keys())}`);
    return callable.call([item, ...args], kwargs, context);
  };
}

function mapper(context: CallContext, args: Value[], kwargs: Dict): Getter {
  if (args.length > 0) return byName(context, 'filter', args, kwargs);
  const attribute = kwargs.pop('attribute');
  if (attribute === undefined) throw runtimeError('map requires a filter argument');
  const fallback = kwargs.pop('default');
  const [unexpected] = kwargs.keys();
  if (unexpected !== undefined) throw runtimeError(`Unexpected keyword argument ${repr(unexpected)}`);
  return attributeGetter(context, attribute, fallback);
}

function* map(context: CallContext, items: Value, args: Value[], kwargs: Dict): Iterable<Value> {
  if (!truthy(items)) return;
  const convert = mapper(context, args, kwargs);
  for (const item of iterate(items)) yield convert(item);
}

function selector(name: string, wanted: boolean, byAttribute: boolean): Callable {
  function* select(context: CallContext, items: Value, args: Value[], kwargs: Dict): Iterable<Value> {
    if (!truthy(items)) return;
    const [attribute, ...test] = byAttribute ? args : [null, ...args];
    if (attribute === undefined) throw runtimeError('Missing parameter for attribute name');
    const subject = attributeGetter(context, attribute);
    const judge = test.length > 0 ? byName(context, 'test', test, kwargs) : truthy;
    for (const item of iterate(items)) if (truthy(judge(subject(item))) === wanted) yield item;
  }
  return defineWithContext(name, ['value', '*args', '**kwargs'], (...values) => new PyIterator(select(...values)));
}

/** All are lazy: nothing is checked until their result is read. */
export const SELECTORS: readonly Callable[] = [
  defineWithContext('map', ['value', '*args', '**kwargs'], (...values) => new PyIterator(map(...values))),
  selector('select', true, false),
  selector('reject', false, false),
  selector('selectattr', true, true),
  selector('rejectattr', false, true),
];
