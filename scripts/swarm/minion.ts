import { generateNonce } from '@brine/crypto';
import { errorMessage } from '@brine/host';
import { type Subscription, subscribe } from '@brine/transport';
import { Dict, dict, type Fields, listAt, numberAt, textAt, truthy, type Value } from '@brine/values';
import { Backoff } from '../../packages/minion/src/link/backoff.ts';
import { type Caller, call } from './functions.ts';
import { identityOf, Link, NotAcceptedError } from './link.ts';
import { type MasterView, openPublication } from './master-view.ts';
import type { Happening } from './plan.ts';

/** As in a real minion. */
const RESTART_MS = 120_000;
const DUE_JOBS_RETRY_MS = 5000;
const REMEMBERED_JIDS = 10_000;
const MAX_TAG_LENGTH = 100;

/** What the minions of one process have in common. */
export interface Hive {
  readonly opts: Dict;
  readonly grains: Dict;
  readonly masters: readonly MasterView[];
  report(id: string, master: string, happening: Happening): void;
}

/** Towards the master, a minion like any other. It has a few functions, no workers, and its journal is in memory. */
export class LightMinion implements Caller {
  readonly id: string;
  readonly open = new Map<string, Dict>();
  pillar = new Dict();
  private readonly hive: Hive;
  private readonly links: Link[];
  private readonly backoff: Backoff;
  private readonly seen = new Set<string>();
  private readonly sleepers = new Set<() => void>();
  private turn: number;
  /** Half go round the masters backwards, so that those of a lost master spread out, as under `random_master`. */
  private readonly step: number;
  private subscription: Subscription | undefined;
  private dueJobs: 'idle' | 'fetching' | 'wanted again' = 'idle';
  private isAdmitted = false;
  private isStopped = false;

  constructor(hive: Hive, index: number) {
    const self = identityOf(index);
    this.id = self.id;
    this.hive = hive;
    this.links = hive.masters.map((master) => new Link(hive.opts, self, master));
    this.backoff = new Backoff(hive.opts, RESTART_MS);
    this.turn = index;
    this.step = Math.floor(index / this.links.length) % 2 === 0 ? 1 : this.links.length - 1;
  }

  get grains(): Dict {
    return this.hive.grains.copy().update(dict({ id: this.id, host: this.id, nodename: this.id }));
  }

  /** Stays connected until it is stopped. */
  async run(): Promise<void> {
    const { opts } = this.hive;
    await this.rest(Math.random() * (numberAt(opts, 'random_startup_delay') ?? 0) * 1000);
    for (let failures = 1; !this.isStopped; failures++) {
      const fault = await this.stayConnected().catch((error: Error) => error);
      if (this.isStopped) return;
      this.report({ kind: 'lost', reason: errorMessage(fault) });
      if (this.links.length > 1) this.link.close();
      this.turn += this.step;
      if (fault instanceof NotAcceptedError) {
        this.isAdmitted = false;
        await this.rest((numberAt(opts, 'acceptance_wait_time') ?? 10) * 1000);
      } else if (failures % this.links.length === 0) await this.rest(this.backoff.nextMs());
    }
  }

  stop(): void {
    this.isStopped = true;
    this.subscription?.close();
    for (const link of this.links) link.close();
    this.wake();
  }

  readonly fire = (tag: string, data: Value): Promise<Value> =>
    this.link.insist('_minion_event', { pretag: null, data, tag });

  private get link(): Link {
    return this.links[this.turn % this.links.length] as Link;
  }

  private async stayConnected(): Promise<Error> {
    const { link } = this;
    const { publishPort } = await link.signIn();
    let failure: Error | undefined;
    let queue = Promise.resolve();
    const inTurn = (step: () => Promise<void>): void => {
      queue = queue.then(step).catch((error) => {
        failure ??= error;
        subscription.close();
      });
    };
    const subscription = await subscribe(
      { ...link.master.endpoint, port: publishPort },
      [''],
      (payload) => inTurn(() => this.receive(link, payload)),
      link.identity,
    );
    this.subscription = subscription;
    if (this.isStopped) subscription.close();
    inTurn(() => this.becomeReady(link));
    const ended = await subscription.ended;
    await queue;
    return failure ?? ended;
  }

  private async becomeReady(link: Link): Promise<void> {
    if (!this.isAdmitted) {
      const asked = { saltenv: null, pillarenv: null, pillar_override: {}, extra_minion_data: {}, ver: '2' };
      this.pillar = (await link.insist('_pillar', { grains: this.grains, ...asked })) as Dict;
      this.isAdmitted = true;
      // A real minion does not try these for long either.
      this.announceStart().catch(() => {});
    }
    this.backoff.reset();
    this.report({ kind: 'ready' });
    this.wake();
    void this.fetchDueJobs();
  }

  private async announceStart(): Promise<void> {
    const text = `Minion ${this.id} started at ${new Date().toUTCString()}`;
    if (truthy(this.hive.opts.get('enable_legacy_startup_events'))) await this.fire('minion_start', text);
    await this.fire(`salt/minion/${this.id}/start`, text);
  }

  private async receive(link: Link, payload: Buffer): Promise<void> {
    const publication = link.master.read(payload);
    if (!openPublication(publication, link.sharedKeys)) await link.renewSharedKeys();
    const job = openPublication(publication, link.sharedKeys);
    if (!job) return void this.fetchDueJobs();
    const grains = job.target.needsData ? this.grains : this.hive.grains;
    if (!job.target.matches({ id: this.id, grains, pillar: this.pillar })) return;
    void (job.load.has('deliver_within') ? this.fetchDueJobs() : this.execute(job.load));
  }

  /** One request at a time: the master takes a job that is neither open nor returned for one that never arrived. */
  private async fetchDueJobs(): Promise<void> {
    const isBusy = this.dueJobs !== 'idle';
    this.dueJobs = 'wanted again';
    if (isBusy) return;
    while (this.dueJobs === 'wanted again' && !this.isStopped && this.link.credentials?.isBrine !== false) {
      this.dueJobs = 'fetching';
      try {
        const due = await this.link.request('_due_jobs', { open: [...this.open.keys()] });
        for (const job of due as Dict[]) void this.execute(job);
      } catch {
        await this.rest(DUE_JOBS_RETRY_MS);
        this.dueJobs = 'wanted again';
      }
    }
    this.dueJobs = 'idle';
  }

  private async execute(job: Dict): Promise<void> {
    const [jid, fun, args] = [textAt(job, 'jid') ?? '', textAt(job, 'fun') ?? '', listAt(job, 'arg') ?? []];
    if (this.seen.has(jid)) return;
    if (this.seen.size >= REMEMBERED_JIDS) this.seen.delete(this.seen.values().next().value as string);
    this.seen.add(jid);
    this.open.set(jid, job);
    const isJob = !job.has('brine_probe');
    const tag = typeof args[0] === 'string' && args[0].length <= MAX_TAG_LENGTH ? args[0] : undefined;
    if (isJob) this.report({ kind: 'ran', jid, fun, tag });
    const result = await call(this, fun, args);
    const answer = await this.deliver({ ...result, jid, fun, fun_args: args, user: job.get('user') });
    this.open.delete(jid);
    if (isJob && answer !== undefined) this.report({ kind: answer === false ? 'refused' : 'acknowledged', jid });
  }

  /** Sends a return until a master answers. Undefined if the minion is stopped first. */
  private async deliver(result: Fields): Promise<Value | undefined> {
    const [nonce, backoff] = [generateNonce(), new Backoff(this.hive.opts)];
    while (!this.isStopped) {
      try {
        return await this.link.request('_return', result, nonce);
      } catch {
        await this.rest(backoff.nextMs());
      }
    }
    return undefined;
  }

  /** Ends early when the minion has connected, or is stopped. */
  private rest(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.sleepers.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, this.isStopped ? 0 : ms);
      this.sleepers.add(wake);
    });
  }

  private wake(): void {
    for (const wake of this.sleepers) wake();
  }

  private report(happening: Happening): void {
    this.hive.report(this.id, this.link.master.address, happening);
  }
}
