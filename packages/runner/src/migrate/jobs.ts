import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { errorMessage, isJid, listDirIfExists, readTextIfExists, statIfExists, unlessMissing } from '@brine/host';
import { CommandError, param } from '@brine/plugin';
import { Dict, sequenceItems, str, textAt, unpack, type Value } from '@brine/values';
import { defineRunner, type PastJob } from '../context.ts';

/** Jobs go to the store in batches, each of which is one flush to disk. */
const BATCH_JOBS = 200;
const BATCH_RETURNS = 1000;
/** Credentials, and the result that Salt also keeps in the load of a minion's own job. */
const NOT_KEPT = ['key', 'token', 'tok', 'password', 'return'];

export const importJobs = defineRunner({
  name: 'migrate.import_jobs',
  doc: "Copies the jobs and returns of Salt's job cache into Brine's, and leaves Salt's as it is. What is there already stays, so it can be run again. `cachedir` is Salt's, if that is not this master's own.",
  params: { cachedir: param.text(null) },
  run(context, { cachedir }) {
    const top = join(cachedir ?? textAt(context.opts, 'cachedir') ?? '', 'jobs');
    if (!statIfExists(top)?.isDirectory()) throw new CommandError(`There is no job cache of Salt's at ${top}`);
    const counts = { jobs: 0, returns: 0, unreadable: 0 };
    const unreadable = (path: string, error: unknown): [] => {
      context.warn(`Passed over ${path}: ${errorMessage(error)}`);
      context.flagProblem();
      counts.unreadable++;
      return [];
    };
    let batch: PastJob[] = [];
    const flush = (): void => {
      const added = context.history.add(batch);
      counts.jobs += added.jobs;
      counts.returns += added.returns;
      batch = [];
    };
    for (const folder of within(top).flatMap(within)) {
      batch.push(...readJob(folder, unreadable));
      if (batch.length >= BATCH_JOBS || batch.reduce((sum, job) => sum + job.returns.length, 0) >= BATCH_RETURNS)
        flush();
    }
    flush();
    return counts;
  },
});

const within = (folder: string): string[] => listDirIfExists(folder).map((name) => join(folder, name));

function read(path: string): Value | undefined {
  return unlessMissing(() => unpack(readFileSync(path)));
}

function readJob(folder: string, unreadable: (path: string, error: unknown) => []): PastJob[] {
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
