import { existsSync, statfsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { statIfExists } from '@brine/host';
import { KeyStore } from '@brine/store';
import { compileGlob, type Dict, textAt } from '@brine/values';
import type { Finding } from './records.ts';
import type { AlertSettings } from './settings.ts';

// The checks that need no running master.

const NAMED_ITEMS = 5;

/** `3 minions are down: a, b, c` */
export function tell(items: readonly string[], one: string, several: string): string {
  const rest = items.length > NAMED_ITEMS ? ` and ${items.length - NAMED_ITEMS} more` : '';
  return `${items.length} ${items.length === 1 ? one : several}: ${items.slice(0, NAMED_ITEMS).join(', ')}${rest}`;
}

export function notIgnored(globs: readonly string[]): (id: string) => boolean {
  const tests = globs.map(compileGlob);
  return (id) => !tests.some((matches) => matches(id));
}

export function checkPendingKeys(opts: Dict, { after, ignore }: AlertSettings['keys_pending']): Finding[] {
  const keys = new KeyStore(textAt(opts, 'pki_dir') ?? '');
  const before = Date.now() - after * 1000;
  const isOverdue = (id: string): boolean => (statIfExists(keys.path('pending', id))?.mtimeMs ?? Infinity) <= before;
  const items = keys.list('pending').filter(notIgnored(ignore)).filter(isOverdue);
  if (items.length === 0) return [];
  const summary = tell(items, 'key is waiting to be accepted', 'keys are waiting to be accepted');
  const remedy =
    'Compare `salt-key -f ID` with `salt-call --local key.finger` on the minion, then accept it with `salt-key -a ID`. ' +
    'Reject a key that you do not know with `salt-key -r ID`.';
  return [{ name: 'keys_pending', summary, remedy, items }];
}

/** One finding for each file system that the master writes to. */
export function checkDisks(opts: Dict, { free_percent, free_mb }: AlertSettings['low_disk']): Finding[] {
  const folders = [textAt(opts, 'cachedir'), textAt(opts, 'pki_dir'), dirname(textAt(opts, 'log_file') ?? '')];
  const byDevice = new Map<number, string>();
  for (const folder of folders.reverse()) {
    if (folder?.startsWith('/') && folder !== '/dev' && existsSync(folder)) byDevice.set(statSync(folder).dev, folder);
  }
  return [...byDevice.values()].flatMap((subject) => {
    const { bavail, blocks, bsize, files, ffree } = statfsSync(subject);
    const [megabytes, percent] = [(bavail * bsize) / 2 ** 20, (100 * bavail) / blocks];
    const lacksSpace = blocks > 0 && (megabytes < free_mb || percent < free_percent);
    if (!lacksSpace && !((100 * ffree) / files < free_percent)) return [];
    const left = lacksSpace ? `${Math.floor(megabytes)} MB (${percent.toFixed(1)}%)` : `${ffree} inodes`;
    const remedy =
      'Free some space: a master that cannot store a job does not publish it. ' +
      'Lower keep_jobs_seconds or returner_log_max_bytes to store less.';
    return [{ name: 'low_disk', subject, summary: `The disk of ${subject} has ${left} free`, remedy }];
  });
}
