import { generateJid, UserError } from '@brine/host';
import type { Store } from '@brine/store';
import { type Dict, numberAt, truthy } from '@brine/values';
import { targetOf } from './targeting.ts';

/** Who may return for a job. */
export interface JobTerms {
  readonly minions: ReadonlySet<string>;
  /** Minions match grains and pillar themselves, and theirs may be newer than the master's copy. */
  readonly openToAll: boolean;
}

const REMEMBERED_JOBS = 256;
const MAX_DELIVERY_DAYS = 365;

/** Gives out job ids, and knows whom each job went to. */
export class JobLedger {
  private readonly opts: Dict;
  private readonly store: Store;
  private readonly recent = new Map<string, JobTerms>();
  private readonly loading = new Map<string, Promise<JobTerms | undefined>>();

  constructor(opts: Dict, store: Store) {
    this.opts = opts;
    this.store = store;
  }

  /** Stores a job under a new jid, which it sets in `load`. */
  async open(load: Dict, minions: readonly string[]): Promise<string> {
    for (;;) {
      const jid = generateJid();
      if (await this.store.addJob({ jid, load: load.set('jid', jid), minions }, this.deadlineOf(load))) return jid;
    }
  }

  /** Stores a job under the jid that its client chose. If that exists, these minions join it, and so do those `below`. */
  async openAs(jid: string, load: Dict, minions: readonly string[], below: readonly string[] = []): Promise<string> {
    const deadline = this.deadlineOf(load);
    if (await this.store.addJob({ jid, load: load.set('jid', jid), minions }, deadline)) return jid;
    if (deadline !== undefined) throw new UserError(`deliver_within needs a new jid, and ${jid} is in use`);
    await this.join(jid, [...minions, ...below]);
    return jid;
  }

  /** Adds to the minions of a stored job. */
  async join(jid: string, minions: readonly string[]): Promise<void> {
    const loaded = await this.terms(jid);
    // Others may have joined meanwhile.
    const known = this.recent.get(jid) ?? loaded;
    const joined = new Set([...(known?.minions ?? []), ...minions]);
    this.remember(jid, { minions: joined, openToAll: known?.openToAll ?? false });
    await this.store.addJobMinions(jid, minions);
  }

  /** A fleet that returns at once shares one look at the store. */
  async terms(jid: string): Promise<JobTerms | undefined> {
    const known = this.recent.get(jid) ?? this.loading.get(jid);
    if (known) return known;
    const loading: Promise<JobTerms | undefined> = this.store
      .job(jid)
      .then((job) => {
        const terms = job && { minions: new Set(job.minions), openToAll: this.matchesOnData(job.load) };
        if (terms && this.loading.get(jid) === loading && !this.recent.has(jid)) this.remember(jid, terms);
        return this.recent.get(jid) ?? terms;
      })
      .finally(() => this.loading.get(jid) === loading && this.loading.delete(jid));
    this.loading.set(jid, loading);
    return loading;
  }

  /** Another master may have added minions. */
  forget(jid: string): void {
    this.recent.delete(jid);
    this.loading.delete(jid);
  }

  /** After pruning, what is remembered may no longer be stored. */
  forgetRecent(): void {
    this.recent.clear();
  }

  private remember(jid: string, terms: JobTerms): void {
    this.recent.delete(jid);
    const [oldest] = this.recent.keys();
    if (oldest !== undefined && this.recent.size >= REMEMBERED_JOBS) this.recent.delete(oldest);
    this.recent.set(jid, terms);
  }

  private deadlineOf(load: Dict): number | undefined {
    if (!load.has('deliver_within')) return undefined;
    const seconds = numberAt(load, 'deliver_within') ?? 0;
    if (!(seconds > 0 && seconds <= MAX_DELIVERY_DAYS * 86_400)) {
      throw new UserError(`deliver_within must be a number of seconds, up to ${MAX_DELIVERY_DAYS} days`);
    }
    // Only a stored return shows that a minion has run the job.
    if (!truthy(this.opts.get('job_cache'))) throw new UserError('deliver_within needs job_cache: True');
    return Date.now() + Math.ceil(seconds * 1000);
  }

  private matchesOnData(load: Dict): boolean {
    try {
      return targetOf(this.opts, load).needsData;
    } catch {
      // A nodegroup may have left the config since the job was published.
      return false;
    }
  }
}
