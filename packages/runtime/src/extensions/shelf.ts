import { claims, type Declaration, type ExtensionFile, mayOverride, moduleOf } from '@brine/plugin';

export interface ShelfSource<T> {
  /** The user's own files. */
  own(): ExtensionFile[];
  /** The long tail. */
  installed(): ExtensionFile[];
  /** A file's definitions or, as text, why it has none. */
  load(file: ExtensionFile): T[] | string;
}

/** One job's extensions of one kind. A file is loaded only when a name that it may have is wanted. */
export class Shelf<T extends Declaration> {
  private readonly source: ShelfSource<T>;
  private readonly own: ExtensionFile[];
  private installed: ExtensionFile[] | undefined;
  private readonly loaded = new Map<ExtensionFile, ReadonlyMap<string, T> | string>();

  constructor(source: ShelfSource<T>) {
    this.source = source;
    this.own = source.own();
  }

  find(name: string, isBuiltIn: boolean): T | undefined {
    if (isBuiltIn && this.own.length === 0) return undefined;
    for (const file of this.candidates(moduleOf(name), isBuiltIn)) {
      const found = this.definitionsOf(file).get(name);
      if (found) return found;
    }
    return undefined;
  }

  inModule(module: string, isBuiltIn: boolean): string[] {
    for (const file of this.candidates(module, isBuiltIn)) {
      const names = [...this.definitionsOf(file).keys()].filter((name) => moduleOf(name) === module);
      if (names.length > 0) return names;
    }
    return [];
  }

  names(): string[] {
    return [...this.own, ...this.longTail()].flatMap((file) => [...this.definitionsOf(file).keys()]);
  }

  /** Those of the files that have been loaded so far. */
  loadedNames(): string[] {
    return [...this.loaded.values()].flatMap((content) => (typeof content === 'string' ? [] : [...content.keys()]));
  }

  /** Why the files that were meant to give this module did not. */
  whyAbsent(module: string): string | undefined {
    if (this.loadedNames().some((name) => moduleOf(name) === module)) return undefined;
    const reasons = [...this.loaded].flatMap(([file, content]) =>
      typeof content === 'string' && claims(file, module) ? [content] : [],
    );
    return reasons.length > 0 ? [...new Set(reasons)].join('; ') : undefined;
  }

  private *candidates(module: string, isBuiltIn: boolean): Iterable<ExtensionFile> {
    yield* this.own.filter(({ stem }) => stem === module);
    yield* this.own.filter((file) => mayOverride(file, module));
    if (isBuiltIn) return;
    yield* this.own;
    yield* this.longTail().filter((file) => claims(file, module));
  }

  private longTail(): ExtensionFile[] {
    this.installed ??= this.source.installed();
    return this.installed;
  }

  private definitionsOf(file: ExtensionFile): ReadonlyMap<string, T> {
    if (!this.loaded.has(file)) {
      // Its `__virtual__` may look for other functions, and must not come back here.
      this.loaded.set(file, NONE);
      const content = this.source.load(file);
      const named = (each: T) => [each.name, ...(each.aliases ?? [])].map((name) => [name, each] as const);
      this.loaded.set(file, typeof content === 'string' ? content : new Map(content.flatMap(named)));
    }
    const content = this.loaded.get(file);
    return typeof content === 'object' ? content : NONE;
  }
}

const NONE: ReadonlyMap<string, never> = new Map<string, never>();
