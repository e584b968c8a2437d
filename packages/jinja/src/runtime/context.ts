import { Dict, type Value } from '@brine/values';
import type { Callable } from '../python/callable.ts';
import type { CallContext, Extensions, Syntax } from '../types.ts';
import type { Session } from './session.ts';
import type { Block } from './template.ts';

/** Variables that a template inherits. The first layer that has a name wins, and no layer ever changes. */
export type Layers = readonly Dict[];

/** The top-level state of one running template, shared with the templates that it extends. */
export class Context implements CallContext {
  readonly session: Session;
  readonly host: unknown;
  readonly strict: boolean;
  readonly syntax: Syntax;
  readonly filters: ReadonlyMap<string, Callable>;
  readonly tests: ReadonlyMap<string, Callable>;
  readonly extensions: Extensions;
  /** The versions of each block, the most derived first. */
  readonly blocks: Map<string, readonly Block[]>;
  readonly exports = new Map<string, Value>();
  autoescape = false;
  private readonly assigned = new Dict();
  private readonly inherited: Layers;

  constructor(session: Session, inherited: Layers, blocks = new Map<string, readonly Block[]>()) {
    this.session = session;
    this.inherited = inherited;
    this.blocks = blocks;
    ({ host: this.host, strict: this.strict, syntax: this.syntax } = session);
    ({ filters: this.filters, tests: this.tests, extensions: this.extensions } = session.dialect);
  }

  resolve(name: string): Value | undefined {
    let value = this.assigned.get(name);
    for (let index = 0; value === undefined && index < this.inherited.length; index++) {
      value = (this.inherited[index] as Dict).get(name);
    }
    return value;
  }

  variables(): Dict {
    return this.inherited.reduceRight((all, layer) => all.update(layer), new Dict()).update(this.assigned);
  }

  /** Imports and names with a leading underscore are not exported. */
  assign(name: string, value: Value, exported: boolean): void {
    this.assigned.set(name, value);
    if (exported && !name.startsWith('_')) this.exports.set(name, value);
    else this.exports.delete(name);
  }

  /** What another template inherits from this one at this moment. */
  snapshot(locals: Iterable<readonly [string, Value]>): Layers {
    return [this.assigned.copy().update(locals), ...this.inherited];
  }
}
