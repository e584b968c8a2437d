import { type BigIntStats, statSync } from 'node:fs';
import { errorCode } from './errors.ts';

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

type Stamp = Pick<BigIntStats, 'dev' | 'ino' | 'size' | 'mtimeNs' | 'ctimeNs'> | undefined;

function stampOf(stats: Stamp): Stamp {
  return stats && { dev: stats.dev, ino: stats.ino, size: stats.size, mtimeNs: stats.mtimeNs, ctimeNs: stats.ctimeNs };
}

function isSame(a: Stamp, b: Stamp): boolean {
  if (!a || !b) return a === b;
  return a.ctimeNs === b.ctimeNs && a.mtimeNs === b.mtimeNs && a.size === b.size && a.ino === b.ino && a.dev === b.dev;
}

/** Remembers results computed from files for as long as those files provably have not changed. */
export class StatCache<T> {
  private readonly entries = new Map<string, { value: T; stamps: [path: string, stamp: Stamp][] }>();
  private readonly capacity: number;

  /** Beyond `capacity`, the entry that was used longest ago is dropped. */
  constructor(capacity: number) {
    this.capacity = capacity;
  }

  /** `current` spares a look at the file, for a result that depends on one which the caller has just looked at. */
  get(key: string, compute: (watch: Watch) => T, current?: BigIntStats): T {
    const known = this.entries.get(key);
    this.entries.delete(key);
    if (known?.stamps.every(([path, old]) => isSame(current ?? statPath(path), old))) {
      this.entries.set(key, known);
      return known.value;
    }
    const stamps: [string, Stamp][] = [];
    let settled = true;
    const value = compute((path) => {
      const stats = statPath(path);
      if (stats && Date.now() - Number(stats.ctimeMs) <= TIMESTAMP_GRAIN_MS) settled = false;
      stamps.push([path, stampOf(stats)]);
      return stats;
    });
    if (settled) this.entries.set(key, { value, stamps });
    if (this.entries.size > this.capacity) this.entries.delete(this.entries.keys().next().value as string);
    return value;
  }
}
