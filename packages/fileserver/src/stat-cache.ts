import { type BigIntStats, statSync } from 'node:fs';
import { errorCode } from '@brine/host';

const UNREACHABLE = new Set(['ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG', 'EACCES']);

/** Gives undefined when `action` fails because its path leads nowhere that this process may go. */
export function unlessUnreachable<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (UNREACHABLE.has(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}

export function statPath(path: string): BigIntStats | undefined {
  return unlessUnreachable(() => statSync(path, { bigint: true, throwIfNoEntry: false }));
}

/** Stats a path, and notes that the result being computed depends on it. Call it before reading the path. */
export type Watch = (path: string) => BigIntStats | undefined;

/** The coarsest timestamps in use. A file changed this recently could change again and keep its timestamps. */
const TIMESTAMP_GRAIN_MS = 2000;

function stamp(stats: BigIntStats | undefined): string {
  return stats ? `${stats.dev}:${stats.ino}:${stats.size}:${stats.mtimeNs}:${stats.ctimeNs}` : '';
}

/** Remembers results computed from files for as long as those files provably have not changed. */
export class StatCache<T> {
  private readonly entries = new Map<string, { value: T; stamps: [path: string, stamp: string][] }>();
  private readonly capacity: number;

  /** Beyond `capacity`, the entry that was used longest ago is dropped. */
  constructor(capacity: number) {
    this.capacity = capacity;
  }

  get(key: string, compute: (watch: Watch) => T): T {
    const known = this.entries.get(key);
    this.entries.delete(key);
    if (known?.stamps.every(([path, old]) => stamp(statPath(path)) === old)) {
      this.entries.set(key, known);
      return known.value;
    }
    const stamps: [string, string][] = [];
    let settled = true;
    const value = compute((path) => {
      const stats = statPath(path);
      if (stats && Date.now() - Number(stats.ctimeMs) <= TIMESTAMP_GRAIN_MS) settled = false;
      stamps.push([path, stamp(stats)]);
      return stats;
    });
    if (settled) this.entries.set(key, { value, stamps });
    if (this.entries.size > this.capacity) this.entries.delete(this.entries.keys().next().value as string);
    return value;
  }
}
