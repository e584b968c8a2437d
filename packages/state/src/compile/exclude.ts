import { compileGlob, type Dict, hasGlob, textAt, type Value } from '@brine/values';
import { firstEntry } from '../high.ts';

/** What the `exclude` statements of a tree, and the `exclude` argument of a run, leave out. */
export class Exclusions {
  private readonly ids = new Set<Value>();
  private readonly names = new Set<string>();
  private readonly globs: ((sls: string) => boolean)[] = [];

  constructor(statements: readonly Value[]) {
    for (const item of statements) {
      const [kind, target] = firstEntry(item) ?? ['sls', item];
      if (kind === 'id') this.ids.add(target);
      if (kind !== 'sls' || typeof target !== 'string') continue;
      if (hasGlob(target)) this.globs.push(compileGlob(target));
      else this.names.add(target);
    }
  }

  /** Whether the SLS that wrote this body is excluded. */
  coversFileOf(body: Dict): boolean {
    const sls = textAt(body, '__sls__');
    return sls !== undefined && (this.names.has(sls) || this.globs.some((matches) => matches(sls)));
  }

  covers(id: Value, body: Dict): boolean {
    return this.ids.has(id) || this.coversFileOf(body);
  }
}
