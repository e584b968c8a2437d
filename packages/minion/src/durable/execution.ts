import { setTimeout as delay } from 'node:timers/promises';
import { errorMessage, type Logger } from '@brine/host';
import { PoolFullError, unlistJob, WorkerReleasedError } from '@brine/runtime';
import { Dict, dict, truthy } from '@brine/values';
import type { MasterLink } from '../link/master-link.ts';
import { failure } from '../outbox.ts';
import type { Workshop } from '../workshop.ts';
import { UNKEPT_SERVICE } from './in-worker.ts';
import { DamagedEntryError, type JobJournal, type JournalEntry } from './journal.ts';

const ORPHAN_POLL_MS = 100;

/** How a job ended. */
export interface Ending {
  readonly result: Dict;
  /** Whether the journal has the result. */
  readonly isKept?: boolean;
  /** Whether its returners have it. */
  readonly isSpooled?: boolean;
  /** Whether the job was answered without the journal ever hearing of it. */
  readonly isUnjournalled?: boolean;
}

/** Runs jobs in workers, and finds out what became of those that an earlier daemon started. */
export class Execution {
  private readonly workshop: Workshop;
  private readonly journal: JobJournal;
  private readonly log: Logger;
  /** Results that workers could not write, each until its job has ended here. */
  private readonly unkept = new Map<string, Dict>();

  constructor(workshop: Workshop, journal: JobJournal, log: Logger) {
    this.workshop = workshop;
    this.journal = journal;
    this.log = log;
    workshop.services[UNKEPT_SERVICE] = (argument) => {
      this.unkept.set(...(argument as [string, Dict]));
      return null;
    };
  }

  /** Undefined if the daemon stops first: the job goes on, and the next daemon takes up its result. */
  async run(jid: string, publication: Dict, sender: MasterLink | undefined): Promise<Ending | undefined> {
    const fault = this.note(jid, publication);
    // The master would hand such a job out again. Any other may be the one that frees the disk.
    if (fault && publication.has('deliver_within')) return { result: failure(`The job did not run: ${fault}`) };
    if (fault) this.log.warning(`Job ${jid} will not survive a restart: ${fault}`);
    try {
      const task = this.workshop.task('publication', dict({ publication, journalled: !fault }), sender);
      const answer = await this.workshop.pool.run({ ...task, outlives: !fault });
      if (!(answer instanceof Dict)) return this.interrupted(jid, 'another minion process has given it up');
      return { result: answer.get('result') as Dict, isKept: truthy(answer.get('kept')) };
    } catch (error) {
      if (error instanceof WorkerReleasedError) return undefined;
      if (error instanceof PoolFullError) return { result: failure(`The job did not run: ${error.message}`) };
      return this.stored(jid) ?? this.interrupted(jid, errorMessage(error));
    } finally {
      this.unkept.delete(jid);
    }
  }

  /** What an earlier daemon left of a job. One whose file is damaged must end too, or it would stay unknown. */
  recall(jid: string): JournalEntry | undefined {
    try {
      return this.journal.read(jid);
    } catch (error) {
      if (!(error instanceof DamagedEntryError)) throw error;
      const folder = this.journal.replaceDamaged(jid, this.interrupted(jid, error.message).result);
      this.log.warning(`The files of job ${jid} are kept in ${folder}`);
      return this.journal.read(jid);
    }
  }

  /** Waits for a job that is still running. One that is not, and has no result, is never started again. */
  async resume(jid: string, stopping: AbortSignal): Promise<Ending | undefined> {
    const stored = this.stored(jid);
    if (stored) return stored;
    if (this.journal.claim(jid)) return this.interrupted(jid, 'the minion was stopped before it had started');
    while (this.journal.isBeingRun(jid)) {
      if (stopping.aborted) return undefined;
      await delay(ORPHAN_POLL_MS);
    }
    return this.stored(jid) ?? this.interrupted(jid, 'its process ended along with the minion');
  }

  private note(jid: string, publication: Dict): string | undefined {
    try {
      this.journal.add(jid, publication);
      return undefined;
    } catch (error) {
      try {
        this.journal.addStub(jid, publication);
        return undefined;
      } catch {
        return `the minion cannot write its journal: ${errorMessage(error)}`;
      }
    }
  }

  private stored(jid: string): Ending | undefined {
    const result = this.unkept.get(jid);
    if (this.unkept.delete(jid) && result) return { result };
    const entry = this.journal.read(jid);
    return entry?.result && { result: entry.result, isKept: true, isSpooled: entry.isSpooled };
  }

  private interrupted(jid: string, cause: string): Ending {
    unlistJob(this.workshop.data.opts, jid);
    this.log.error(`Job ${jid} was interrupted: ${cause}`);
    return { result: failure(`The job was interrupted: ${cause}`).set('interrupted', true) };
  }
}
