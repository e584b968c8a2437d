import { statIfExists } from '@brine/host';
import type { Context } from '@brine/plugin';
import { compareText, Dict, dict } from '@brine/values';
import type { Inventory, Versions } from './provider.ts';
import { providerOf } from './providers.ts';

const lastRead = (): { stamp?: string; inventory?: Inventory } => ({});

/** What is installed. The database is read once for a job, and again whenever anything has changed it. */
export function inventoryOf(context: Context): Inventory {
  const provider = providerOf(context);
  const last = context.scratch(lastRead);
  const stamp = provider.databaseFiles(context).map(stampOf).join();
  if (!last.inventory || last.stamp !== stamp) {
    last.inventory = provider.readInventory(context);
    last.stamp = stamp;
  }
  return last.inventory;
}

export function forgetInventory(context: Context): void {
  context.scratch(lastRead).inventory = undefined;
}

function stampOf(path: string): string {
  const stats = statIfExists(path);
  // SQLite's readers make and remove an empty journal.
  return stats?.size ? `${stats.ino} ${stats.size} ${stats.mtimeMs}` : '';
}

/** Salt's `{name: {old, new}}` for each package that differs. */
export function changesBetween(before: Versions, after: Versions): Dict {
  const changes = new Dict();
  for (const name of [...new Set([...before.keys(), ...after.keys()])].sort(compareText)) {
    const [old = '', now = ''] = [before.get(name)?.join(), after.get(name)?.join()];
    if (old !== now) changes.set(name, dict(now === '' ? { new: now, old } : { old, new: now }));
  }
  return changes;
}

/** Runs something that changes packages. */
export function watchingPackages<T>(context: Context, action: () => T): { outcome: T; changes: Dict } {
  const before = inventoryOf(context).installed;
  const outcome = action();
  forgetInventory(context);
  return { outcome, changes: changesBetween(before, inventoryOf(context).installed) };
}
