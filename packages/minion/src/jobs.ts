import { type Counters, errorMessage, isJid, type Logger } from '@brine/host';
import { compileTarget, isQuickTarget, matchWithinLimit, TargetError } from '@brine/match';
import type { Returners } from '@brine/runtime';
import { listRunningJobs, publishedFunctions } from '@brine/runtime';
import { type Dict, dict, dictAt, textAt, truthy } from '@brine/values';
import { DueJobs } from './durable/due-jobs.ts';
import { type Ending, Execution } from './durable/execution.ts';
import { Handover } from './durable/handover.ts';
import { JobJournal } from './durable/journal.ts';
import { InstantFunctions } from './instant.ts';
import type { MasterLink } from './link/master-link.ts';
import { failure, Outbox } from './outbox.ts';
import type { Workshop } from './workshop.ts';

/** Jobs whose returns the master does not have yet. One more is dropped, since it could not be answered either. */
const MAX_OPEN_JOBS = 10_000;
const REMEMBERED_JIDS = 10_000;

interface OpenJob {
  readonly publication: Dict;
  hasEnded: boolean;
  done?: Promise<void>;
}

/** Takes each publication that targets this minion from arrival to its delivered return, across restarts. */
export class Jobs {
  private readonly workshop: Workshop;
  private readonly link: MasterLink | undefined;
  private readonly returners: Returners;
  private readonly log: Logger;
  private readonly counters: Counters;
  private readonly instant: InstantFunctions;
  private readonly journal: JobJournal;
  private readonly execution: Execution;
  private readonly outbox: Outbox | undefined;
  private readonly handover: Handover;
  private readonly due: DueJobs | undefined;
  private readonly open = new Map<string, OpenJob>();
  private readonly seen = new Set<string>();
  private readonly stopping = new AbortController();

  constructor(workshop: Workshop, link: MasterLink | undefined, returners: Returners, log: Logger, counters: Counters) {
    const { opts } = workshop.data;
    this.workshop = workshop;
    this.link = link;
    this.returners = returners;
    this.log = log;
    this.counters = counters;
    this.instant = new InstantFunctions(workshop.data, log, () => this.running());
    this.journal = new JobJournal(opts);
    this.execution = new Execution(workshop, this.journal, log);
    this.outbox = link && new Outbox(opts, log, counters, link);
    this.handover = new Handover(this.journal, returners, this.outbox, log);
    const openJids = (): string[] => [...new Set([...this.open.keys(), ...this.journal.jids()])];
    this.due = link && new DueJobs({ link, log, counters, openJids, start: (job) => this.acceptDue(job) });
  }

  /** Takes up the jobs that an earlier daemon left. */
  recover(): void {
    this.journal.sweep();
    for (const jid of this.journal.jids()) {
      try {
        const entry = this.execution.recall(jid);
        if (entry) this.track(jid, entry.publication, () => this.execution.resume(jid, this.stopping.signal));
      } catch (error) {
        this.log.error(`Cannot take up job ${jid}, whose file is kept: ${errorMessage(error)}`);
      }
    }
  }

  /** True if it starts a job that may have effects. */
  accept(publication: Dict): boolean {
    if (!this.isTargeted(publication)) return false;
    if (publication.has('deliver_within')) {
      this.due?.fetchSoon();
      return false;
    }
    return this.start(publication, this.refusalOf(publication)) && !this.instant.canAnswer(publication);
  }

  /** The minion may have missed publications, and the master may have missed returns. */
  catchUp(): void {
    this.outbox?.hurry();
    this.due?.fetchSoon();
  }

  /** Leaves running jobs to go on by themselves, and gives finished ones until `graceMs` to reach the master. */
  async stop(graceMs: number): Promise<void> {
    this.stopping.abort();
    await this.workshop.pool.close('the minion was stopped');
    this.outbox?.close();
    const timer = setTimeout(() => this.link?.close(), graceMs);
    await Promise.all([...this.open.values()].map(({ done }) => done));
    clearTimeout(timer);
  }

  private acceptDue(publication: Dict): void {
    if (this.stopping.signal.aborted) return;
    const matches = this.isTargeted(publication);
    this.start(publication, matches ? this.refusalOf(publication) : 'this minion no longer matches its target');
  }

  private isTargeted(publication: Dict): boolean {
    const { opts, grains, pillar } = this.workshop.data;
    const tolerate = (problem: string): void => this.log.warning(`A job's target is not valid: ${problem}`);
    const options = { delimiter: textAt(publication, 'delimiter'), nodegroups: dictAt(opts, 'nodegroups'), tolerate };
    const [target, type] = [publication.get('tgt') ?? null, textAt(publication, 'tgt_type') ?? 'glob'];
    const facts = { id: textAt(opts, 'id') ?? '', grains, pillar };
    const matches = (): boolean => compileTarget(target, type, options).matches(facts);
    try {
      return isQuickTarget(target, type) ? matches() : matchWithinLimit(matches);
    } catch (error) {
      if (!(error instanceof TargetError)) throw error;
      tolerate(error.message);
      return false;
    }
  }

  private refusalOf(publication: Dict): string | undefined {
    try {
      this.returners.destinationsOfJob(publication);
    } catch (error) {
      return errorMessage(error);
    }
    const lacking = UNSUPPORTED.find(([key]) => truthy(publication.get(key)));
    return lacking && `this minion does not support ${lacking[1]}`;
  }

  private start(publication: Dict, refusal: string | undefined): boolean {
    const jid = publication.get('jid');
    if (!isJid(jid)) this.log.error('Dropped a job whose jid is not 20 digits');
    else if (this.seen.has(jid)) this.log.debug(`Job ${jid} has run here already`);
    else if (this.open.size < MAX_OPEN_JOBS) {
      this.log.info(`Running ${publishedFunctions(publication).join(', ')} as job ${jid}`);
      this.track(jid, publication, () => this.execute(jid, publication, refusal));
      return true;
    } else if (this.counters.add('jobs_dropped')) this.log.error(`Dropped job ${jid}: ${MAX_OPEN_JOBS} are unanswered`);
    return false;
  }

  private async execute(jid: string, publication: Dict, refusal: string | undefined): Promise<Ending | undefined> {
    if (refusal) return { result: failure(`The job did not run: ${refusal}`) };
    if (!this.instant.canAnswer(publication)) return this.execution.run(jid, publication);
    return { result: this.instant.answer(publication) };
  }

  private track(jid: string, publication: Dict, work: () => Promise<Ending | undefined>): void {
    const [oldest = ''] = this.seen;
    if (this.seen.size >= REMEMBERED_JIDS) this.seen.delete(oldest);
    this.seen.add(jid);
    const job: OpenJob = { publication, hasEnded: false };
    job.done = work()
      .catch((error): Ending => ({ result: failure(`The job's result is lost: ${errorMessage(error)}`) }))
      .then((ending) => {
        job.hasEnded = true;
        return ending && this.handover.complete(jid, publication, ending);
      })
      .catch((error) => this.log.error(`Cannot complete job ${jid}: ${errorMessage(error)}`))
      .finally(() => this.open.delete(jid));
    this.open.set(jid, job);
  }

  /** A job that waits for a worker, or whose return is on its way, counts too: its client must keep waiting. */
  private running(): Dict[] {
    const listed = listRunningJobs(this.workshop.data.opts);
    const jids = new Set(listed.map((job) => job.get('jid')));
    const unlisted = [...this.open].filter(
      ([jid, { publication }]) => !jids.has(jid) && !this.instant.canAnswer(publication),
    );
    // A worker leaves the list before it hands in its result, and on a full disk it is never on it.
    const stageOf = (jid: string, { hasEnded }: OpenJob): string =>
      hasEnded ? 'returning' : this.journal.isClaimed(jid) ? 'running' : 'queued';
    const describe = ([jid, job]: [string, OpenJob]): Dict =>
      dict({ pid: 0, stage: stageOf(jid, job) }).update(job.publication);
    return [...listed, ...unlisted.map(describe)];
  }
}

const UNSUPPORTED = [
  ['module_executors', 'executors (--module-executors)'],
  ['start_event', 'start events (--start-event)'],
] as const;
