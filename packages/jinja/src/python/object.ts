import { type Dict, PyError, PyObject, typeName, type Value } from '@brine/values';
import type { CallContext } from '../types.ts';

export type ArithmeticOperator = '+' | '-' | '*' | '/' | '//' | '%' | '**';

/**
 * What templates can do with an object. Any PyObject may have these methods; one that is absent, or gives
 * undefined, means "not supported". Templates reach nothing else, so JavaScript's own properties stay hidden.
 */
export interface Protocol {
  /** `object.name`, which falls back to `item`. */
  attribute?(name: string, context: CallContext): Value | undefined;
  /** `object[key]`, which falls back to `attribute`. */
  item?(key: Value, context: CallContext): Value | undefined;
  /** Attributes to suggest in place of a misspelt one. */
  names?(): Iterable<string>;
  iterate?(): Iterable<Value>;
  length?(): number;
  contains?(item: Value): boolean;
  /** `args` and `kwargs` must not be changed. */
  call?(args: readonly Value[], kwargs: Dict, context: CallContext): Value;
  /** `this OP other`, or `other OP this` when reflected. */
  operate?(operator: ArithmeticOperator, other: Value, reflected: boolean): Value | undefined;
}

/** A base for objects that only templates see. Add the methods of `Protocol` that apply. */
export abstract class TemplateObject extends PyObject {
  /** Whether its text needs no escaping. */
  get isHtml(): boolean {
    return false;
  }

  repr(): string {
    return `<${this.typeName} object>`;
  }

  override equals(other: Value): boolean {
    // A strict undefined value objects to this, on whichever side it stands.
    if (other instanceof TemplateObject) other.plain();
    return this === other;
  }
}

export function protocolOf(value: Value): Protocol | undefined {
  return value instanceof PyObject ? (value as PyObject & Protocol) : undefined;
}

export function typeError(message: string): PyError {
  return new PyError('TypeError', message);
}

export function valueError(message: string): PyError {
  return new PyError('ValueError', message);
}

/** A Python iterator or generator: lazy, always true, without a length, and good for one pass. */
export class PyIterator extends TemplateObject implements Protocol {
  readonly typeName: string;
  private readonly source: Iterator<Value>;

  constructor(items: Iterable<Value>, typeName = 'generator') {
    super();
    this.source = items[Symbol.iterator]();
    this.typeName = typeName;
  }

  /** It has no `return`, so leaving a loop early keeps the remaining items. */
  iterate(): Iterable<Value> {
    return { [Symbol.iterator]: () => ({ next: () => this.source.next() }) };
  }
}

export function callValue(callee: Value, args: readonly Value[], kwargs: Dict, context: CallContext): Value {
  const object = protocolOf(callee);
  if (!object?.call) throw typeError(`'${typeName(callee)}' object is not callable`);
  return object.call(args, kwargs, context);
}
