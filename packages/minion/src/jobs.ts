import { type Counters, errorMessage, isJid, type Logger } from '@brine/host';
import { compileTarget, TargetError } from '@brine/match';
import type { Destination } from '@brine/returners';
import type { Returners } from '@brine/runtime';
import { listRunningJobs, PoolFullError, publishedFunctions, unlistJob } from '@brine/runtime';
import { type Dict, dict, dictAt, textAt, truthy } from '@brine/values';
import { InstantFunctions } from './instant.ts';
import type { MasterLink } from './link/master-link.ts';
import { failure, Outbox } from './outbox.ts';
import type { Workshop } from './workshop.ts';

/** Jobs whose returns the master does not have yet. One more is dropped, since it could not be answered either. */
const MAX_OPEN_JOBS = 10_000;
const REMEMBERED_JIDS = 10_000;

/** Takes each publication that targets this minion from arrival to its delivered return. */
export class Jobs {
  private readonly workshop: Workshop;
  private readonly link: MasterLink | undefined;
  private readonly returners: Returners;
  private readonly log: Logger;
  private readonly counters: Counters;
  private readonly instant: InstantFunctions;
  private readonly outbox: Outbox | undefined;
  private readonly open = new Map<string, { publication: Dict; done: Promise<void> }>();
  private readonly seen = new Set<string>();
  private readonly giveUp = new AbortController();

  constructor(workshop: Workshop, link: MasterLink | undefined, returners: Returners, log: Logger, counters: Counters) {
    this.workshop = workshop;
    this.link = link;
    this.returners = returners;
    this.log = log;
    this.counters = counters;
    this.instant = new InstantFunctions(workshop.data, log, () => this.running());
    this.outbox = link && new Outbox(workshop.data.opts, log, counters, link);
  }

  accept(publication: Dict): void {
    const jid = publication.get('jid');
    if (!this.isTargeted(publication)) return;
    if (!isJid(jid)) this.log.error('Dropped a job whose jid is not 20 digits');
    else if (this.seen.has(jid)) this.log.debug(`Job ${jid} has run here already`);
    else if (this.open.size < MAX_OPEN_JOBS) this.start(jid, publication);
    else if (this.counters.add('jobs_dropped')) this.log.error(`Dropped job ${jid}: ${MAX_OPEN_JOBS} are unanswered`);
  }

  /** Ends the running jobs, and gives their returns until `graceMs` to reach the master. */
  async stop(graceMs: number): Promise<void> {
    await this.workshop.pool.close('the minion was stopped');
    const timer = setTimeout(() => {
      this.giveUp.abort();
      this.link?.close();
    }, graceMs);
    await Promise.all([...this.open.values()].map(({ done }) => done));
    clearTimeout(timer);
  }

  private isTargeted(publication: Dict): boolean {
    const { opts, grains, pillar } = this.workshop.data;
    const tolerate = (problem: string): void => this.log.warning(`A job's target is not valid: ${problem}`);
    const options = { delimiter: textAt(publication, 'delimiter'), nodegroups: dictAt(opts, 'nodegroups'), tolerate };
    try {
      const target = compileTarget(publication.get('tgt') ?? null, textAt(publication, 'tgt_type') ?? 'glob', options);
      return target.matches({ id: textAt(opts, 'id') ?? '', grains, pillar });
    } catch (error) {
      if (!(error instanceof TargetError)) throw error;
      tolerate(error.message);
      return false;
    }
  }

  private start(jid: string, publication: Dict): void {
    const [oldest = ''] = this.seen;
    if (this.seen.size >= REMEMBERED_JIDS) this.seen.delete(oldest);
    this.seen.add(jid);
    this.log.info(`Running ${publishedFunctions(publication).join(', ')} as job ${jid}`);
    const done = this.executeAndSpool(jid, publication)
      .then((result) => this.outbox?.deliver(result, this.giveUp.signal))
      .finally(() => this.open.delete(jid));
    this.open.set(jid, { publication, done });
  }

  private async executeAndSpool(jid: string, publication: Dict): Promise<Dict> {
    let destinations: Destination[];
    try {
      // The master's own pings are not jobs, and stay out of the returners.
      destinations = publication.has('brine_probe') ? [] : this.returners.destinationsOfJob(publication);
    } catch (error) {
      return withJobDetails(failure(`The job did not run: ${errorMessage(error)}`), publication);
    }
    const result = withJobDetails(await this.execute(jid, publication), publication);
    await this.returners.send(result, destinations).catch((error) => {
      this.log.error(`Cannot keep the result of job ${jid} for its returners: ${errorMessage(error)}`);
    });
    return result;
  }

  private async execute(jid: string, publication: Dict): Promise<Dict> {
    const lacking = UNSUPPORTED.find(([key]) => truthy(publication.get(key)));
    if (lacking) return failure(`The job did not run: this minion does not support ${lacking[1]}`);
    try {
      if (this.instant.canAnswer(publication)) return this.instant.answer(publication);
      return (await this.workshop.run('publication', publication)) as Dict;
    } catch (error) {
      if (error instanceof PoolFullError) return failure(`The job did not run: ${error.message}`);
      unlistJob(this.workshop.data.opts, jid);
      this.log.error(`Job ${jid} did not finish: ${errorMessage(error)}`);
      return failure(`The job did not finish: ${errorMessage(error)}`);
    }
  }

  /** A job that waits for a worker, or whose return is on its way, counts too: its client must keep waiting. */
  private running(): Dict[] {
    const listed = listRunningJobs(this.workshop.data.opts);
    const jids = new Set(listed.map((job) => job.get('jid')));
    const unlisted = [...this.open].filter(
      ([jid, { publication }]) => !jids.has(jid) && !this.instant.canAnswer(publication),
    );
    return [...listed, ...unlisted.map(([, { publication }]) => dict({ pid: 0 }).update(publication))];
  }
}

const UNSUPPORTED = [
  ['module_executors', 'executors (--module-executors)'],
  ['start_event', 'start events (--start-event)'],
] as const;

function withJobDetails(result: Dict, publication: Dict): Dict {
  const out = result.pop('out');
  const from = (key: string) => publication.get(key);
  const details = { jid: from('jid'), fun: from('fun'), fun_args: from('arg'), user: from('user') };
  return result.update(dict({ ...details, master_id: from('master_id'), metadata: from('metadata'), out }));
}
