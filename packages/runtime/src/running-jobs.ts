import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import {
  errorMessage,
  isJid,
  type Logger,
  listDirIfExists,
  processStatus,
  signalTree,
  writeFileAtomic,
} from '@brine/host';
import type { Job } from '@brine/plugin';
import { compareText, Dict, dict, numberAt, pack, textAt, unpack } from '@brine/values';
import { isStateRun, lastStateRunEnd, markStateRunEnded } from './state-runs.ts';

// Salt's own convention, a file per job in `cachedir/proc`, through which a daemon and `salt-call` see each other.

function procFolder(opts: Dict): string {
  return join(textAt(opts, 'cachedir') ?? '', 'proc');
}

/** Lists the job as running in this process for as long as `work` takes. */
export function whileListed<T>(opts: Dict, job: Job, log: Logger, work: () => T): T {
  if (!listJob(opts, job, process.pid, log)) return work();
  try {
    return work();
  } finally {
    if (isStateRun(job.publication)) markStateRunEnded(opts);
    unlistJob(opts, job.jid);
  }
}

/** False if it could not be listed. That must not stop the job, which may be the one that frees the disk. */
export function listJob(opts: Dict, job: Job, pid: number, log: Logger): boolean {
  const entry = dict({ pid }).update(job.publication);
  entry.set(START_KEY, processStatus(pid)?.startTicks ?? null);
  try {
    mkdirSync(procFolder(opts), { recursive: true, mode: 0o700 });
    writeFileAtomic(join(procFolder(opts), job.jid), pack(entry), { mode: 0o600, durable: false });
    return true;
  } catch (error) {
    log.warning(`Cannot list job ${job.jid} as running: ${errorMessage(error)}`);
    return false;
  }
}

export function unlistJob(opts: Dict, jid: string): void {
  rmSync(join(procFolder(opts), jid), { force: true });
}

/** Tells the listed process from a later one that was given the same pid. */
const START_KEY = '__start_ticks__';

/** Each running job's publication, with its `pid`. */
export function listRunningJobs(opts: Dict): Dict[] {
  const jids = listDirIfExists(procFolder(opts)).filter(isJid).sort(compareText);
  return jids.flatMap((jid) => readIfRunning(join(procFolder(opts), jid)) ?? []);
}

/** Begins a stretch of time. The result tells whether a state run has been under way at any point of it. */
export function watchStateRuns(opts: Dict): () => boolean {
  const before = lastStateRunEnd(opts);
  return () => listRunningJobs(opts).some(isStateRun) || lastStateRunEnd(opts) !== before;
}

function readIfRunning(path: string): Dict | undefined {
  try {
    const entry = unpack(readFileSync(path));
    if (!(entry instanceof Dict)) return undefined;
    const [pid = 0, startTicks] = [numberAt(entry, 'pid'), entry.pop(START_KEY)];
    const status = processStatus(pid);
    // An entry without a start time is from real Salt, which may still be running on this host.
    const alive = startTicks === undefined ? status && isSalt(pid) : status?.startTicks === startTicks;
    if (!alive) rmSync(path, { force: true });
    return alive ? entry : undefined;
  } catch {
    // The job ended while it was being read.
    return undefined;
  }
}

function isSalt(pid: number): boolean {
  return readFileSync(`/proc/${pid}/cmdline`, 'latin1').includes('salt');
}

export function signalRunningJob(opts: Dict, jid: string, signal: number): boolean {
  const job = listRunningJobs(opts).find((entry) => entry.get('jid') === jid);
  const pid = job && numberAt(job, 'pid');
  if (pid !== undefined) signalTree(pid, signal);
  return pid !== undefined;
}
