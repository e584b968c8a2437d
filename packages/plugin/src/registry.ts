import { compareText, didYouMean } from '@brine/values';
import type { Declaration } from './function.ts';

export function moduleOf(name: string): string {
  return name.split('.', 1)[0] as string;
}

/** A definition, or only a name of one that is not loaded yet. */
export type Listed<T> =
  T | { readonly name: string; readonly aliases?: undefined; loadNamed(name: string): T | undefined };

/** Functions or states by their full name. A later definition overrides an earlier one. */
export class Registry<T extends Declaration> {
  private readonly byName = new Map<string, Listed<T>>();

  constructor(definitions: Iterable<Listed<T>>) {
    for (const definition of definitions) {
      for (const name of [definition.name, ...(definition.aliases ?? [])]) this.byName.set(name, definition);
    }
  }

  get(name: string): T | undefined {
    const listed = this.byName.get(name);
    return listed && 'loadNamed' in listed ? listed.loadNamed(name) : listed;
  }

  /** Every name and alias, sorted. */
  names(): string[] {
    return [...this.byName.keys()].sort(compareText);
  }

  /** The names in one module. Unlike `names`, this does not load every extension. */
  inModule(module: string): string[] {
    const prefix = `${module}.`;
    return [...this.byName.keys()].filter((name) => name.startsWith(prefix));
  }

  /** What to add to the news that there is no such name: sentences that each start with a space, or nothing. */
  advice(name: string): string {
    return didYouMean(name, this.names());
  }
}
