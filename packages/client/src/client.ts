import { UserError } from '@brine/host';
import { Dict, numberAt, str, truthy } from '@brine/values';
import { Gathering } from './gather.ts';
import type { Job, JobTarget, Outcome, Patience, Publication, Returned } from './job.ts';
import { type MasterLink, socketLink } from './link.ts';
import { guardingPlans } from './planned.ts';
import { matchMinions, publishLoad, readPublication } from './publish.ts';
import { ReturnRouter } from './returns.ts';

export interface RunningJob extends Publication {
  /** Returns as they arrive, and then the minions that stayed silent. It can be read once. */
  readonly outcomes: AsyncIterable<Outcome>;
}

/** Publishes jobs and gathers their returns. Any number of jobs can be under way at once. */
export class LocalClient {
  private readonly opts: Dict;
  private readonly link: MasterLink;
  private readonly router: ReturnRouter;
  private readonly gatherings = new Set<Gathering>();

  constructor(opts: Dict, link: MasterLink = socketLink(opts)) {
    this.opts = opts;
    this.link = link;
    this.router = new ReturnRouter(link);
  }

  /** Sends a job and does not wait for it. Gives undefined when the target matches no minion. */
  async publish(job: Job): Promise<Publication | undefined> {
    if (job.deliverWithin) await this.requireBrine(job);
    const load = publishLoad(job, this.opts);
    // Brine's master guards a plan itself, once it has judged the job by the name that its user gave.
    const guarded = guardingPlans(load);
    return readPublication(
      await this.link.request(guarded === load || (await this.isBrine(job)) ? load : guarded),
      this.hasSyndics,
    );
  }

  /** Sends a job and follows it. Gives undefined when the target matches no minion. */
  async start(job: Job, patience: Patience = {}): Promise<RunningJob | undefined> {
    const gathering = new Gathering(this.router, (probe) => this.publish(probe), {
      timeout: patience.timeout ?? numberAt(this.opts, 'timeout') ?? 5,
      gatherJobTimeout: patience.gatherJobTimeout ?? numberAt(this.opts, 'gather_job_timeout') ?? 10,
      masterOutageTimeout: patience.masterOutageTimeout ?? numberAt(this.opts, 'master_outage_timeout') ?? 300,
      onOutage: (seconds) => patience.onOutage?.(seconds),
    });
    if (this.hasSyndics) {
      const listed = job.tgtType === 'list' && Array.isArray(job.tgt) ? job.tgt.map(str) : undefined;
      gathering.expectSyndics(numberAt(this.opts, 'syndic_wait') ?? 5, listed);
    }
    // Jobs that share a jid, as batches do, each take the returns of their own minions only.
    const own = job.jid && job.tgtType === 'list' && Array.isArray(job.tgt) ? new Set(job.tgt) : undefined;
    const listener = (returned: Returned): void => {
      if (own?.has(returned.id) ?? true) gathering.onReturn(returned);
    };
    const publication = await this.router.follow(() => this.publish(job), listener);
    if (!publication) return undefined;
    this.gatherings.add(gathering);
    return { ...publication, outcomes: this.drain(gathering, publication, listener) };
  }

  /** Runs a job to its end. The list is empty when the target matches no minion. */
  async run(job: Job, patience: Patience = {}): Promise<Outcome[]> {
    const outcomes: Outcome[] = [];
    for await (const outcome of (await this.start(job, patience))?.outcomes ?? []) outcomes.push(outcome);
    return outcomes;
  }

  /** The minions that a job would go to, without sending one. */
  preview(target: JobTarget): Promise<string[]> {
    return matchMinions(target, this.opts, this.link);
  }

  close(): void {
    for (const gathering of this.gatherings) gathering.abandon();
    this.router.close();
    this.link.close();
  }

  private get hasSyndics(): boolean {
    return truthy(this.opts.get('order_masters'));
  }

  private async isBrine(job: Job): Promise<boolean> {
    const reply = await this.link.request(publishLoad(job, this.opts).set('cmd', 'brine_match'));
    return reply instanceof Dict && reply.size > 0;
  }

  /** Salt's master would drop the deadline, and publish the job all the same. */
  private async requireBrine(job: Job): Promise<void> {
    if (await this.isBrine(job)) return;
    throw new UserError('Only a Brine master can keep a job for minions that are away. Nothing was sent.');
  }

  private async *drain(gathering: Gathering, publication: Publication, listener: (returned: Returned) => void) {
    try {
      yield* gathering.outcomes(publication);
    } finally {
      this.router.forget(publication.jid, listener);
      this.gatherings.delete(gathering);
    }
  }
}
