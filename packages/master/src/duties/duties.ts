import { errorMessage } from '@brine/host';
import { type Lease, Leases, type PostgresStore } from '@brine/store';
import { dict, textAt } from '@brine/values';
import type { Surroundings } from '../surroundings.ts';
import { LeasedTerm } from './leased-term.ts';
import { type Duty, type Term, TermOver } from './term.ts';

const RENEW_MS = 1000;
/** When the database comes back every lease has lapsed. Their holders get this long to renew them. */
const GRACE_MS = 3 * RENEW_MS;

/** A lease lasts as long as a silent member counts as alive. */
interface Standing {
  readonly isServing: boolean;
  readonly membership: { readonly timeoutMs: number };
}

interface Holding {
  readonly term: LeasedTerm;
  readonly begun: Promise<unknown>;
}

/** Competes with the other masters for duties, and begins and ends this one's terms. */
export class Duties {
  private readonly scope: Surroundings;
  private readonly store: PostgresStore;
  private readonly standing: Standing;
  private readonly leaseMs: number;
  private readonly leases: Leases;
  private readonly sought = new Map<Duty, (term: Term) => unknown>();
  private readonly declined = new Set<Duty>();
  private readonly holdings = new Map<Duty, Holding>();
  private readonly ending = new Map<Duty, Promise<void>>();
  private mayTakeOverAt = 0;
  private hasClaimed = false;
  private renewal: Promise<void> | undefined;
  private stopRenewing = (): void => {};

  constructor(scope: Surroundings, store: PostgresStore, standing: Standing) {
    this.scope = scope;
    this.store = store;
    this.standing = standing;
    this.leaseMs = standing.membership.timeoutMs;
    this.leases = new Leases(store.postgres, textAt(scope.opts, 'id') ?? '');
    store.postgres.events.on('recovery', () => (this.mayTakeOverAt = performance.now() + GRACE_MS));
  }

  seek(duty: Duty, begin: (term: Term) => unknown): void {
    this.sought.set(duty, begin);
  }

  /** Whether this master is sure to have the duty now. */
  has(duty: Duty): boolean {
    return this.holdings.get(duty)?.term.isSure ?? false;
  }

  /** Who has each duty, by the database. */
  holders(): Promise<Lease[]> {
    return this.leases.held();
  }

  /** While it is not willing, this master leaves the duty to the others. */
  async setWilling(duty: Duty, isWilling: boolean): Promise<void> {
    if (isWilling) return void this.declined.delete(duty);
    this.declined.add(duty);
    await this.renewal?.catch(() => undefined);
    await this.giveUp(duty);
  }

  start(): void {
    this.stopRenewing = this.store.postgres.watch('leases', RENEW_MS, () => (this.renewal = this.renew()));
  }

  async stop(): Promise<void> {
    this.stopRenewing();
    await Promise.all([...this.sought.keys()].map((duty) => this.setWilling(duty, false)));
  }

  private async renew(): Promise<void> {
    if (!this.standing.isServing) return;
    const wanted = [...this.sought.keys()].filter((duty) => !this.declined.has(duty) && !this.ending.has(duty));
    const sentAt = performance.now();
    const tokens = await this.leases.claim(wanted, this.leaseMs, sentAt >= this.mayTakeOverAt);
    for (const duty of wanted) {
      const [token, held] = [tokens.get(duty), this.holdings.get(duty)?.term];
      if (held && held.grant.token !== token) {
        this.scope.counters.add('leases_lost');
        this.scope.log.warning(`Another master has taken over the duty '${duty}'`);
        void this.giveUp(duty);
      } else if (token !== undefined && !this.ending.has(duty)) {
        (held ?? this.begin(duty, token)).sureUntil = sentAt + this.leaseMs;
      }
    }
    this.hasClaimed = true;
  }

  private begin(duty: Duty, token: number): LeasedTerm {
    const { opts, log, bus } = this.scope;
    const isCutOff = (): boolean => this.store.postgres.fault !== undefined || !this.standing.isServing;
    const term = new LeasedTerm(this.store, { token, isHandOver: this.hasClaimed, isCutOff });
    log.info(`This master has the duty '${duty}'`);
    bus.fire('brine/cluster/duty', dict({ duty, id: opts.get('id') }));
    const begun = Promise.resolve(term)
      .then(this.sought.get(duty))
      .catch((error) => {
        if (error instanceof TermOver) return;
        log.error(`Cannot do the duty '${duty}': ${errorMessage(error)}`);
        // Another master may fare better. The wait keeps a fault that they all have from spinning.
        setTimeout(() => this.holdings.get(duty)?.term === term && this.giveUp(duty), this.leaseMs).unref();
      });
    this.holdings.set(duty, { term, begun });
    return term;
  }

  private async giveUp(duty: Duty): Promise<void> {
    const holding = this.holdings.get(duty);
    if (this.holdings.delete(duty) && holding) {
      const ended = holding.term
        .end(holding.begun)
        .then(() => this.leases.release([duty]))
        .catch((error) => this.scope.log.info(`The duty '${duty}' is left to lapse: ${errorMessage(error)}`))
        .finally(() => this.ending.delete(duty));
      this.ending.set(duty, ended);
    }
    await this.ending.get(duty);
  }
}
