import { mkdirSync, mkdtempSync, renameSync, rmSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { listDirIfExists, lstatIfExists, unlessMissing } from '@brine/host';

// What is taken out of a repository never changes, is made on first use, and is removed after a day without use.

const KEEP_MS = 24 * 3600_000;
const TOUCH_AFTER_MS = 3600_000;

/** Whether the path exists. If so, it will stay for nearly a day more. */
export function keepInUse(path: string): boolean {
  const stats = lstatIfExists(path);
  if (stats && Date.now() - stats.mtimeMs > TOUCH_AFTER_MS) utimesSync(path, new Date(), new Date());
  return stats !== undefined;
}

/** Gives `folder`, which `fill` makes if it is not there. Other processes see all of it or none. */
export function madeOnce(folder: string, fill: (draft: string) => void): string {
  if (keepInUse(folder)) return folder;
  mkdirSync(dirname(folder), { recursive: true, mode: 0o700 });
  const draft = mkdtempSync(join(dirname(folder), 'draft-'));
  try {
    fill(draft);
    renameSync(draft, folder);
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    // Another process was first.
    if (!lstatIfExists(folder)) throw error;
  }
  return folder;
}

export function pruneUnused(area: string): void {
  for (const name of listDirIfExists(area)) {
    const path = join(area, name);
    if (Date.now() - (lstatIfExists(path)?.mtimeMs ?? Date.now()) <= KEEP_MS) continue;
    // Were this cut short, what is left must not pass for the whole.
    const doomed = name.startsWith('old-') ? path : join(area, `old-${process.pid}-${name}`);
    unlessMissing(() => renameSync(path, doomed));
    rmSync(doomed, { recursive: true, force: true });
  }
}
