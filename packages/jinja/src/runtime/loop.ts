import { type Dict, equals, type Value } from '@brine/values';
import { Callable, define } from '../python/callable.ts';
import { type Protocol, TemplateObject, typeError } from '../python/object.ts';
import { Undefined } from '../python/undefined.ts';
import type { CallContext } from '../types.ts';

const ATTRIBUTES = new Map(
  Object.entries<(loop: Loop, strict: boolean) => Value>({
    index: (loop) => loop.index + 1,
    index0: (loop) => loop.index,
    revindex: (loop) => loop.length() - loop.index,
    revindex0: (loop) => loop.length() - loop.index - 1,
    first: (loop) => loop.index === 0,
    last: (loop) => loop.peek() === undefined,
    length: (loop) => loop.length(),
    depth: (loop) => loop.depth + 1,
    depth0: (loop) => loop.depth,
    previtem: (loop, strict) => orUndefined(loop.previous, strict, 'there is no previous item'),
    nextitem: (loop, strict) => orUndefined(loop.peek(), strict, 'there is no next item'),
    changed: (loop) => define('changed', ['*value'], (values) => loop.changed(values)),
    cycle: (loop) =>
      new Callable('cycle', (choices) => {
        if (choices.length === 0) throw typeError('no items for cycling given');
        return choices[loop.index % choices.length] as Value;
      }),
  }),
);

function orUndefined(value: Value | undefined, strict: boolean, reason: string): Value {
  return value === undefined ? new Undefined(strict, reason) : value;
}

export type Recurse = (items: Value, depth: number) => Value;

/** The `loop` variable. It reads ahead only when asked, since a loop's filter may see what its body changes. */
export class Loop extends TemplateObject implements Protocol {
  readonly typeName = 'LoopContext';
  readonly depth: number;
  index = -1;
  previous: Value | undefined;
  private current: Value | undefined;
  private ahead: Value | undefined;
  private items: Iterator<Value>;
  private size: number | undefined;
  private lastSeen: Value[] | undefined;
  private readonly source: Iterable<Value>;
  private readonly recurse: Recurse | undefined;

  constructor(source: Iterable<Value>, depth: number, recurse: Recurse | undefined) {
    super();
    this.source = source;
    this.items = source[Symbol.iterator]();
    this.depth = depth;
    this.recurse = recurse;
  }

  advance(): Value | undefined {
    const item = this.peek();
    if (item === undefined) return undefined;
    this.ahead = undefined;
    this.previous = this.current;
    this.current = item;
    this.index++;
    return item;
  }

  peek(): Value | undefined {
    if (this.ahead === undefined) this.ahead = this.items.next().value;
    return this.ahead;
  }

  length(): number {
    if (Array.isArray(this.source)) this.size ??= this.source.length;
    if (this.size === undefined) {
      const rest = Array.from({ [Symbol.iterator]: () => this.items });
      this.items = rest.values();
      this.size = this.index + 1 + (this.ahead === undefined ? 0 : 1) + rest.length;
    }
    return this.size;
  }

  changed(values: Value[]): boolean {
    if (this.lastSeen && equals(this.lastSeen, values)) return false;
    this.lastSeen = values;
    return true;
  }

  attribute(name: string, context: CallContext): Value | undefined {
    return ATTRIBUTES.get(name)?.(this, context.strict);
  }

  names(): Iterable<string> {
    return ATTRIBUTES.keys();
  }

  call(args: readonly Value[], kwargs: Dict, context: CallContext): Value {
    const { recurse } = this;
    if (!recurse) throw typeError("The loop must have the 'recursive' marker to be called recursively.");
    return define('loop', ['iterable'], (items) => recurse(items, this.depth + 1)).call(args, kwargs, context);
  }

  override repr(): string {
    return `<LoopContext ${this.index + 1}/${this.length()}>`;
  }
}
