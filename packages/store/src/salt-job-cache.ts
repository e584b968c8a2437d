// Reads Salt's `local_cache`.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isJid, listDirIfExists, readTextIfExists, statIfExists, unlessMissing } from '@brine/host';
import { Dict, sequenceItems, str, textAt, unpack, type Value } from '@brine/values';

/** Credentials, and the result that Salt also keeps in the load of a minion's own job. */
const NOT_KEPT = ['key', 'token', 'tok', 'password', 'return'];

export interface PastJob {
  readonly jid: string;
  readonly load: Dict;
  readonly minions: string[];
  readonly returns: { minion: string; result: Dict; receivedAt: number }[];
}

/** `top` is the folder `jobs` in Salt's `cachedir`. */
export function saltJobFolders(top: string): string[] {
  return within(top).flatMap(within);
}

const within = (folder: string): string[] => listDirIfExists(folder).map((name) => join(folder, name));

function read(path: string): Value | undefined {
  return unlessMissing(() => unpack(readFileSync(path)));
}

export function readSaltJob(folder: string, unreadable: (path: string, error: unknown) => []): PastJob[] {
  try {
    const load = read(join(folder, '.load.p'));
    // Salt makes a folder for each jid that it hands out, whether or not a job follows.
    if (load === undefined) return [];
    const jid = readTextIfExists(join(folder, 'jid')) ?? (load instanceof Dict ? textAt(load, 'jid') : undefined);
    if (!(load instanceof Dict) || !isJid(jid)) throw new Error('it is not a job');
    for (const key of NOT_KEPT) load.delete(key);
    const minions = (sequenceItems(read(join(folder, '.minions.p'))) ?? []).map(str);
    const returns = listDirIfExists(folder).flatMap((minion) => {
      try {
        return readReturn(join(folder, minion), minion);
      } catch (error) {
        return unreadable(join(folder, minion), error);
      }
    });
    return [{ jid, load: load.set('jid', jid), minions, returns }];
  } catch (error) {
    return unreadable(folder, error);
  }
}

function readReturn(folder: string, minion: string): PastJob['returns'] {
  const stats = statIfExists(join(folder, 'return.p'));
  if (!stats) return [];
  const stored = read(join(folder, 'return.p')) ?? null;
  // Older releases stored the bare value.
  const result = stored instanceof Dict && stored.has('return') ? stored : new Dict([['return', stored]]);
  const out = read(join(folder, 'out.p'));
  return [
    { minion, result: out === undefined ? result : result.set('out', out), receivedAt: Math.round(stats.mtimeMs) },
  ];
}
