import { type AnyFunction, type AnyState, type Declaration, type Listed, Registry } from '@brine/plugin';

/** One folder of the library: the functions and states that share a topic. */
export interface Subject {
  readonly functions: readonly AnyFunction[];
  readonly states?: readonly AnyState[];
}

export interface ListedSubject {
  readonly functions: readonly Listed<AnyFunction>[];
  readonly states?: readonly Listed<AnyState>[];
}

/** Lists a subject by its names and aliases, which are separated by spaces. */
export function deferSubject(load: () => Subject, functions: string, states: string): ListedSubject {
  const list = <T extends Declaration>(names: string, definitions: () => readonly T[]): Listed<T>[] => {
    let loaded: Registry<T> | undefined;
    const loadNamed = (name: string): T | undefined => {
      loaded ??= new Registry(definitions());
      return loaded.get(name);
    };
    return names ? names.split(' ').map((name) => ({ name, loadNamed })) : [];
  };
  return { functions: list(functions, () => load().functions), states: list(states, () => load().states ?? []) };
}
