import { type Declaration, type Listed, moduleOf, Registry } from '@brine/plugin';
import { compareText, didYouMean } from '@brine/values';
import type { Shelf } from './shelf.ts';

export interface Extending<T extends Declaration> {
  shelf(): Shelf<T>;
  isEnabled(module: string): boolean;
  /** What to tell someone who wants a name that is nowhere to be found. */
  adviceOn(name: string): string;
}

/** A stand-in for a name whose file did not load. Callers ask `unavailable` before anything else. */
export function absent<T extends Declaration>(shelf: Shelf<T>, name: string): T | undefined {
  const reason = shelf.whyAbsent(moduleOf(name));
  return reason === undefined ? undefined : ({ name, doc: '', params: {}, unavailable: () => reason } as unknown as T);
}

/** The built-in definitions, under the user's own and over the long tail. */
export class ExtendedRegistry<T extends Declaration> extends Registry<T> {
  private readonly extending: Extending<T>;

  constructor(builtIn: Iterable<Listed<T>>, extending: Extending<T>) {
    super(builtIn);
    this.extending = extending;
  }

  override get(name: string): T | undefined {
    const builtIn = super.get(name);
    if (!builtIn && !(name.includes('.') && this.extending.isEnabled(moduleOf(name)))) return undefined;
    const shelf = this.extending.shelf();
    const found = shelf.find(name, builtIn !== undefined) ?? builtIn;
    return found ?? (super.inModule(moduleOf(name)).length > 0 ? undefined : absent(shelf, name));
  }

  override names(): string[] {
    return [...new Set([...super.names(), ...this.enabled(this.extending.shelf().names())])].sort(compareText);
  }

  override inModule(module: string): string[] {
    const builtIn = super.inModule(module);
    if (!this.extending.isEnabled(module)) return builtIn;
    return [...builtIn, ...this.extending.shelf().inModule(module, builtIn.length > 0)];
  }

  override advice(name: string): string {
    const near = didYouMean(name, [...super.names(), ...this.enabled(this.extending.shelf().loadedNames())]);
    const module = moduleOf(name);
    return near + (this.extending.isEnabled(module) ? this.extending.adviceOn(name) : '');
  }

  private enabled(names: string[]): string[] {
    return names.filter((name) => this.extending.isEnabled(moduleOf(name)));
  }
}
