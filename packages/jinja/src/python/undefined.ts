import { PyError, type Value } from '@brine/values';
import { type Protocol, TemplateObject } from './object.ts';

/** What a missing variable or attribute evaluates to. A lenient one is empty and false; a strict one refuses use. */
export class Undefined extends TemplateObject implements Protocol {
  readonly typeName: string;
  readonly strict: boolean;
  /** Most are only tested with `is defined`, so the message and its suggestion are worked out on demand. */
  private readonly reason: string | (() => string);

  constructor(strict: boolean, reason: string | (() => string)) {
    super();
    this.typeName = strict ? 'StrictUndefined' : 'Undefined';
    this.strict = strict;
    this.reason = reason;
  }

  fail(): never {
    throw new PyError('UndefinedError', typeof this.reason === 'string' ? this.reason : this.reason());
  }

  private unlessStrict<T>(result: T): T {
    return this.strict ? this.fail() : result;
  }

  override repr(): string {
    return 'Undefined';
  }
  override str(): string {
    return this.unlessStrict('');
  }
  override truthy(): boolean {
    return this.unlessStrict(false);
  }
  override equals(other: Value): boolean {
    return this.unlessStrict(other instanceof Undefined && other.unlessStrict(true));
  }
  override plain(): undefined {
    return this.unlessStrict(undefined);
  }
  iterate(): Iterable<Value> {
    return this.unlessStrict([]);
  }
  length(): number {
    return this.unlessStrict(0);
  }
  override compare(): never {
    return this.fail();
  }
  attribute(): never {
    return this.fail();
  }
  item(): never {
    return this.fail();
  }
  call(): never {
    return this.fail();
  }
  operate(): never {
    return this.fail();
  }
}
