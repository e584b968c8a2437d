import type { AnyFunction, AnyState } from '@brine/plugin';

/** One folder of the library: the functions and states that share a topic. */
export interface Subject {
  readonly functions: readonly AnyFunction[];
  readonly states?: readonly AnyState[];
}
