import { type Counters, errorMessage, isJid, type Logger } from '@brine/host';
import { compileTarget, isQuickTarget, matchWithinLimit, TargetError } from '@brine/match';
import type { Returners } from '@brine/runtime';
import { listRunningJobs, publishedFunctions } from '@brine/runtime';
import { type Dict, dict, dictAt, textAt, truthy } from '@brine/values';
import { DueJobs } from './durable/due-jobs.ts';
import { type Ending, Execution } from './durable/execution.ts';
import { Handover } from './durable/handover.ts';
import { JobJournal } from './durable/journal.ts';
import { SeenJobs } from './durable/seen-jobs.ts';
import { InstantFunctions } from './instant.ts';
import type { MasterLink } from './link/master-link.ts';
import type { Masters } from './link/masters.ts';
import { asPublished } from './link/origin.ts';
import { failure, Outboxes } from './outbox.ts';
import type { Workshop } from './workshop.ts';

/** Jobs whose returns the master does not have yet. One more is dropped, since it could not be answered either. */
const MAX_OPEN_JOBS = 10_000;

interface OpenJob {
  readonly publication: Dict;
  hasEnded: boolean;
  done?: Promise<void>;
}

/** Takes each publication that targets this minion from arrival to its delivered return, across restarts. */
export class Jobs {
  readonly outboxes: Outboxes;
  private readonly workshop: Workshop;
  private readonly masters: Masters | undefined;
  private readonly returners: Returners;
  private readonly log: Logger;
  private readonly counters: Counters;
  private readonly instant: InstantFunctions;
  private readonly journal: JobJournal;
  private readonly execution: Execution;
  private readonly handover: Handover;
  /** By realm. */
  private readonly due = new Map<string, DueJobs>();
  private readonly open = new Map<string, OpenJob>();
  private readonly seen: SeenJobs;
  private readonly stopping = new AbortController();

  constructor(workshop: Workshop, masters: Masters | undefined, returners: Returners, log: Logger, counters: Counters) {
    const { opts } = workshop.data;
    this.workshop = workshop;
    this.masters = masters;
    this.returners = returners;
    this.log = log;
    this.counters = counters;
    this.instant = new InstantFunctions(workshop.data, log, () => this.running());
    this.journal = new JobJournal(opts);
    this.execution = new Execution(workshop, this.journal, log);
    this.outboxes = new Outboxes(opts, log, counters);
    this.handover = new Handover(this.journal, returners, log);
    this.seen = new SeenJobs(opts);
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

  /** True if it starts a job that may have effects. A job of the minion's own has no `link`. */
  accept(publication: Dict, link?: MasterLink): boolean {
    if (link) this.masters?.stamp(publication, link);
    if (!this.isTargeted(publication)) return false;
    if (link && publication.has('deliver_within')) {
      this.fetchDue(link);
      return false;
    }
    if (!this.start(publication, this.refusalOf(publication)) || this.instant.canAnswer(publication)) return false;
    if (link?.cluster || this.masters?.areSeveral) this.seen.keep(publication.get('jid') as string);
    return true;
  }

  /** The master that published a job which is still open. The list of running jobs does not say. */
  senderOf(jid: string): MasterLink | undefined {
    const job = this.open.get(jid);
    return job && this.masters?.senderOf(job.publication);
  }

  /** The minion may have missed publications, and the master may have missed returns. */
  catchUp(link: MasterLink): void {
    this.outboxes.hurry();
    this.fetchDue(link);
  }

  /** Leaves running jobs to go on by themselves, and gives finished ones until `graceMs` to reach the master. */
  async stop(graceMs: number): Promise<void> {
    this.stopping.abort();
    await this.workshop.pool.close('the minion was stopped');
    this.outboxes.close();
    const timer = setTimeout(() => this.masters?.close(), graceMs);
    await Promise.all([...this.open.values()].map(({ done }) => done));
    clearTimeout(timer);
  }

  private fetchDue(link: MasterLink): void {
    const { log, counters } = this;
    const openJids = (): string[] => [...new Set([...this.open.keys(), ...this.journal.jids()])];
    const start = (job: Dict): void => this.acceptDue(job, link);
    const due = this.due.get(link.realm) ?? new DueJobs({ link, log, counters, openJids, start });
    this.due.set(link.realm, due);
    due.fetchSoon();
  }

  private acceptDue(publication: Dict, link: MasterLink): void {
    if (this.stopping.signal.aborted) return;
    this.masters?.stamp(publication, link);
    const matches = this.isTargeted(publication);
    this.start(publication, matches ? this.refusalOf(publication) : 'this minion no longer matches its target');
  }

  private isTargeted(publication: Dict): boolean {
    const sender = this.masters?.senderOf(publication);
    const { opts, grains, pillar } = this.workshop.dataFor(sender);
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
    if (refusal) return { result: failure(`The job did not run: ${refusal}`), isUnjournalled: true };
    const sender = this.masters?.senderOf(publication);
    if (!this.instant.canAnswer(publication)) return this.execution.run(jid, publication, sender);
    const result = this.instant.answer(asPublished(publication), this.workshop.dataFor(sender));
    return { result, isUnjournalled: true };
  }

  private track(jid: string, publication: Dict, work: () => Promise<Ending | undefined>): void {
    this.seen.add(jid);
    const outbox = this.masters && this.outboxes.for(this.masters.senderOf(publication) ?? this.masters);
    const job: OpenJob = { publication, hasEnded: false };
    job.done = work()
      .catch((error): Ending => ({ result: failure(`The job's result is lost: ${errorMessage(error)}`) }))
      .then((ending) => {
        job.hasEnded = true;
        return ending && this.handover.complete(jid, publication, ending, outbox);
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
      dict({ pid: 0, stage: stageOf(jid, job) }).update(asPublished(job.publication));
    return [...listed, ...unlisted.map(describe)];
  }
}

const UNSUPPORTED = [
  ['module_executors', 'executors (--module-executors)'],
  ['start_event', 'start events (--start-event)'],
] as const;
