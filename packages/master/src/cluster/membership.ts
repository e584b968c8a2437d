import { hostname } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { BRINE_VERSION } from '@brine/grains';
import { UserError } from '@brine/host';
import type { MemberIdentity, MemberRow, MemberTable } from '@brine/store';
import { dict, numberAt, textAt } from '@brine/values';
import type { Surroundings } from '../surroundings.ts';
import { Batches } from './batches.ts';
import type { Feed } from './feed.ts';

export const HEARTBEAT_MS = 1000;
/** A master that starts takes its id over from a run that has been silent for this long. */
const TAKE_OVER_MS = 3 * HEARTBEAT_MS;
const JOIN_RETRY_MS = 200;

export interface Member extends MemberRow {
  readonly isUp: boolean;
}

/** Who else is in the cluster, and this master's own claim to its id. */
export class Membership {
  /** A member that is silent for this long counts as dead. */
  readonly timeoutMs: number;
  private readonly scope: Surroundings;
  private readonly table: MemberTable;
  private readonly feed: Feed;
  private readonly self: MemberIdentity;
  private readonly reads: Batches<void, void>;
  private known: Member[] = [];
  private others: readonly string[] = [];

  constructor(scope: Surroundings, table: MemberTable, feed: Feed) {
    this.scope = scope;
    this.table = table;
    this.feed = feed;
    this.timeoutMs = (numberAt(scope.opts, 'cluster_timeout') ?? 10) * 1000;
    this.self = { id: textAt(scope.opts, 'id') ?? '', run: feed.run, host: hostname(), version: BRINE_VERSION };
    this.reads = new Batches(scope.counters, async () => this.note(await table.all()));
    feed.follow({
      prepare: async (_, messages) => {
        if (messages.some(({ kind }) => kind === 'hello' || kind === 'goodbye')) await this.reads.add();
      },
    });
  }

  /** In the order of their ids, as of the last heartbeat. */
  get members(): readonly Member[] {
    return this.known;
  }

  /** The runs of the other members that are up. */
  get peers(): readonly string[] {
    return this.others;
  }

  /** Throws if another master that is alive has this id. */
  async join(): Promise<void> {
    const giveUp = performance.now() + TAKE_OVER_MS + HEARTBEAT_MS / 2;
    while (!(await this.table.beat(this.self, 0, TAKE_OVER_MS))) {
      if (performance.now() > giveUp) throw await this.duplicate();
      await delay(JOIN_RETRY_MS);
    }
    await this.reads.add();
  }

  async beat(minions: number): Promise<void> {
    if (!(await this.table.beat(this.self, minions, this.timeoutMs))) throw await this.duplicate();
    await this.reads.add();
  }

  /** Takes a dead master off the list. Throws for one that is up, or unknown. */
  async forget(id: string): Promise<void> {
    const isForgotten = await this.table.forget(id, this.timeoutMs);
    await this.reads.add();
    if (isForgotten) return;
    const ids = this.known.map((member) => member.id);
    throw new UserError(
      ids.includes(id)
        ? `The master ${id} is up. One that is stopped leaves the cluster by itself.`
        : `The cluster has no master ${id}. It has: ${ids.join(', ')}`,
    );
  }

  /** This master takes minions again. */
  announceReturn(): void {
    this.announce(this.self, 'up');
  }

  async leave(): Promise<void> {
    await this.table.remove(this.self.run);
    this.feed.send('goodbye', null);
  }

  private async duplicate(): Promise<UserError> {
    const { id } = this.self;
    const holder = (await this.table.all()).find((member) => member.id === id);
    const where = holder ? ` on ${holder.host}` : '';
    return new UserError(`The cluster has a running master with the id ${id}${where}. Give each master its own id.`);
  }

  private note(rows: readonly MemberRow[]): void {
    const isPeer = ({ isUp, run }: Member): boolean => isUp && run !== this.self.run;
    const before = this.known.filter(isPeer);
    this.known = rows.map((row) => ({ ...row, isUp: row.silentMs < this.timeoutMs }));
    const now = this.known.filter(isPeer);
    this.others = now.map(({ run }) => run);
    for (const member of before) if (!this.others.includes(member.run)) this.announce(member, 'down');
    for (const member of now) if (!before.some(({ run }) => run === member.run)) this.announce(member, 'up');
  }

  private announce({ id, host }: MemberIdentity, what: 'up' | 'down'): void {
    this.scope.log.info(`The master ${id} on ${host} is ${what}`);
    this.scope.bus.fire(`brine/cluster/${what}`, dict({ id, host, seen_by: this.self.id }));
  }
}
