import { type Counters, errorMessage, type Logger } from '@brine/host';
import { Dict, dict, sequenceItems } from '@brine/values';
import type { MasterLink } from '../link/master-link.ts';

const RETRY_MS = 5000;

export interface DueJobsOptions {
  readonly link: MasterLink;
  readonly log: Logger;
  readonly counters: Counters;
  /** The jobs that have arrived and whose results the master does not have yet. */
  openJids(): string[];
  start(publication: Dict): void;
}

/**
 * Fetches the jobs that were published with `--deliver-within`. They are never run from the broadcast: by asking, the
 * minion lets the master's clock judge the deadline, and lets the master know for certain who has started.
 */
export class DueJobs {
  private readonly options: DueJobsOptions;
  private wanted = false;
  private busy = false;

  constructor(options: DueJobsOptions) {
    this.options = options;
  }

  fetchSoon(): void {
    this.wanted = true;
    if (!this.busy) void this.fetchWhileWanted();
  }

  /** One at a time: the master takes a job that is neither open nor returned for one that never arrived. */
  private async fetchWhileWanted(): Promise<void> {
    const { link, log, counters, openJids, start } = this.options;
    this.busy = true;
    try {
      while (this.wanted) {
        this.wanted = false;
        if (link.carrier.credentials?.isBrine === false) return;
        const due = await link.request('_due_jobs', dict({ open: openJids() }), { tries: 1 });
        for (const publication of sequenceItems(due) ?? []) if (publication instanceof Dict) start(publication);
      }
    } catch (error) {
      if (counters.add('due_jobs_delayed')) log.info(`Cannot ask for waiting jobs yet: ${errorMessage(error)}`);
      setTimeout(() => this.fetchSoon(), RETRY_MS).unref();
    } finally {
      this.busy = false;
    }
  }
}
