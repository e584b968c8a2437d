import { compareText } from '@brine/values';
import type { Declaration } from './function.ts';

/** Functions or states by their full name. A later definition overrides an earlier one. */
export class Registry<T extends Declaration> {
  private readonly byName = new Map<string, T>();

  constructor(definitions: Iterable<T>) {
    for (const definition of definitions) {
      for (const name of [definition.name, ...(definition.aliases ?? [])]) this.byName.set(name, definition);
    }
  }

  get(name: string): T | undefined {
    return this.byName.get(name);
  }

  /** Every name and alias, sorted. */
  names(): string[] {
    return [...this.byName.keys()].sort(compareText);
  }
}
