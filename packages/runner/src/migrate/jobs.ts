import { join } from 'node:path';
import { errorMessage, statIfExists } from '@brine/host';
import { CommandError, param } from '@brine/plugin';
import { readSaltJob, saltJobFolders } from '@brine/store';
import { textAt } from '@brine/values';
import { defineRunner, type PastJob } from '../context.ts';

/** Jobs go to the store in batches, each of which is one flush to disk. */
const BATCH_JOBS = 200;
const BATCH_RETURNS = 1000;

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
    for (const folder of saltJobFolders(top)) {
      batch.push(...readSaltJob(folder, unreadable));
      if (batch.length >= BATCH_JOBS || batch.reduce((sum, job) => sum + job.returns.length, 0) >= BATCH_RETURNS)
        flush();
    }
    flush();
    return counts;
  },
});
