import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { errorMessage, type Logger, statIfExists } from '@brine/host';
import { isCluster, openStore, type PastJob, readSaltJob, saltJobFolders, storePath } from '@brine/store';
import { type Dict, textAt } from '@brine/values';

type Known = (jid: string) => Promise<ReadonlySet<string>>;
const PAGE = 500;

/** The jobs of the master below, Brine or Salt, with the returns that came after `since` and are not `known`. */
export async function* storedReturns(below: Dict, log: Logger, since: number, known: Known): AsyncGenerator<PastJob> {
  for (const source of [inStore(below, known), inSaltCache(below, log, since, known)]) {
    for await (const job of source) {
      const returns = job.returns.filter(({ receivedAt }) => receivedAt >= since);
      if (returns.length > 0) yield { ...job, returns };
    }
  }
}

/** A runner's result is stored as a return too, but is no minion's. */
function isMastersOwn(load: Dict): boolean {
  return /^(?:runner|wheel)\./.test(textAt(load, 'fun') ?? '');
}

async function* inStore(below: Dict, known: Known): AsyncGenerator<PastJob> {
  if (!isCluster(below) && !existsSync(storePath(below))) return;
  const store = await openStore(below);
  try {
    for (let page = await store.jobsBefore(undefined, PAGE); page.length > 0; ) {
      for (const { jid, load } of page) {
        if (isMastersOwn(load)) continue;
        const taken = await known(jid);
        const wanted = (await store.returnOutcomes(jid)).map(({ minion }) => minion).filter((id) => !taken.has(id));
        if (wanted.length > 0) yield { jid, load, minions: [], returns: await store.returns(jid, wanted) };
      }
      await nextTurn();
      page = await store.jobsBefore(page.at(-1)?.jid, PAGE);
    }
  } finally {
    store.close();
  }
}

async function* inSaltCache(below: Dict, log: Logger, since: number, known: Known): AsyncGenerator<PastJob> {
  const unreadable = (path: string, error: unknown): [] => {
    log.warning(`Passed over ${path}: ${errorMessage(error)}`);
    return [];
  };
  for (const folder of saltJobFolders(join(textAt(below, 'cachedir') ?? '', 'jobs'))) {
    // Each return makes a folder within its job's.
    if ((statIfExists(folder)?.mtimeMs ?? 0) < since) continue;
    for (const job of readSaltJob(folder, unreadable)) {
      if (isMastersOwn(job.load)) continue;
      const taken = await known(job.jid);
      yield { ...job, returns: job.returns.filter(({ minion }) => !taken.has(minion)) };
    }
    await nextTurn();
  }
}
