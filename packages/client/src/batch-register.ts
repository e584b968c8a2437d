import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isJid, listDirIfExists, processStatus, statIfExists, unlessMissing, writeFileAtomic } from '@brine/host';
import { compareText, type Dict, dict, dictAt, numberAt, pack, textsAt, unpack } from '@brine/values';

// A batch is driven by whichever process started it. A file for each lets `batch.status` see it and `batch.stop` reach it.

/** The folder's name carries the version of the format. */
const FOLDER = 'batches.v1';
const KEEP_MS = 24 * 3600 * 1000;

export interface BatchRecord {
  readonly jid: string;
  /** Under the keys of Salt's `batch.status`. */
  readonly summary: Dict;
  /** The minions that are running the job. */
  readonly active: string[];
  readonly isRunning: boolean;
}

export function saveBatch(cachedir: string, { jid, summary, active, isRunning }: BatchRecord): void {
  const driver = isRunning ? { pid: process.pid, startTicks: processStatus(process.pid)?.startTicks } : {};
  mkdirSync(join(cachedir, FOLDER), { recursive: true, mode: 0o700 });
  writeFileAtomic(join(cachedir, FOLDER, jid), pack(dict({ summary, active, ...driver })), { durable: false });
  if (!isRunning) forgetOldBatches(join(cachedir, FOLDER));
}

function forgetOldBatches(folder: string): void {
  for (const path of listDirIfExists(folder).map((name) => join(folder, name))) {
    if (Date.now() - (statIfExists(path)?.mtimeMs ?? 0) > KEEP_MS) rmSync(path, { force: true });
  }
}

/** Oldest first. One whose process has died is not running. */
export function listBatches(cachedir: string): BatchRecord[] {
  return listDirIfExists(join(cachedir, FOLDER))
    .filter(isJid)
    .sort(compareText)
    .flatMap((jid) => {
      const bytes = unlessMissing(() => readFileSync(join(cachedir, FOLDER, jid)));
      // A power cut can leave the file empty.
      if (!bytes?.length) return [];
      const saved = unpack(bytes) as Dict;
      const pid = numberAt(saved, 'pid');
      const isRunning = pid !== undefined && processStatus(pid)?.startTicks === saved.get('startTicks');
      return [{ jid, summary: dictAt(saved, 'summary') as Dict, active: textsAt(saved, 'active'), isRunning }];
    });
}

export function requestBatchStop(cachedir: string, jid: string): void {
  writeFileSync(join(cachedir, FOLDER, `${jid}.stop`), '');
}

export function isBatchStopRequested(cachedir: string, jid: string): boolean {
  return statIfExists(join(cachedir, FOLDER, `${jid}.stop`)) !== undefined;
}
