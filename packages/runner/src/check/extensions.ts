import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { type FileClient, moduleOf } from '@brine/plugin';
import { longTailAdvice } from '@brine/python';
import { compileGlob, Dict } from '@brine/values';
import { definedNames } from '../migrate/scan-python.ts';

/** Python that may define names which its text does not show. */
const DYNAMIC = /\bglobals\(\)|\bsetattr\(|^from .* import (?:\*|.*\bnamespaced_function)/m;

/** The functions or states that a minion may have beyond Brine's own. Their files are read, and never loaded. */
export class Elsewhere {
  private readonly kind: 'modules' | 'states';
  private readonly names = new Set<string>();
  /** Modules of the tree in which any name may exist. */
  private readonly open = new Set<string>();
  private readonly known: readonly string[];

  /** `known` are globs for the names that the user vouches for. */
  constructor(kind: 'modules' | 'states', files: FileClient, known: readonly string[]) {
    this.kind = kind;
    this.known = known;
    for (const saltenv of files.environments()) {
      for (const path of files.listFiles(saltenv, `_${kind}/`)) {
        const localPath = /\.(?:py|c?js)$/.test(path) ? files.fetch(path, saltenv) : undefined;
        if (localPath !== undefined) this.learn(path, readFileSync(localPath, 'utf8'));
      }
    }
  }

  /** Whether the tree defines it, perhaps in place of a built-in one. */
  isCustom(name: string): boolean {
    return this.names.has(name) || this.open.has(moduleOf(name));
  }

  has(name: string): boolean {
    return this.isCustom(name) || this.isSalts(name) || this.known.some((glob) => compileGlob(glob)(name));
  }

  hasModule(module: string): boolean {
    const isOf = (name: string): boolean => compileGlob(moduleOf(name))(module);
    return this.has(`${module}.`) || [...this.names, ...this.known].some(isOf);
  }

  /** Whether Salt has it, and Brine only with `python_long_tail`. */
  isSalts(name: string): boolean {
    return longTailAdvice(new Dict(), this.kind, name) !== '';
  }

  private learn(path: string, text: string): void {
    if (path.endsWith('.py')) {
      const imported = [...text.matchAll(/^from \S+ import (\([^)]*\)|.*)/gm)].flatMap(
        ([, list = '']) => list.match(/\b[a-z]\w*/g) ?? [],
      );
      const [first = '', ...names] = definedNames(path, `def any\n${text}`);
      const module = moduleOf(first);
      for (const name of [...names, ...imported.map((each) => `${module}.${each}`)]) this.names.add(name);
      if (DYNAMIC.test(text)) this.open.add(module);
    } else {
      const named = [...text.matchAll(/\bname:\s*['"`](\w+\.\w+)['"`]/g)].map(([, name = '']) => name);
      for (const name of named) this.names.add(name);
      if (named.length === 0) this.open.add(basename(path).replace(/\..*/, ''));
    }
  }
}
