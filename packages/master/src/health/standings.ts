import { errorMessage } from '@brine/host';
import { epochSeconds, HEALTH_DOCUMENTS, type HighstateOutcome } from '@brine/runner';
import { isShared } from '@brine/store';
import { type Dict, textAt } from '@brine/values';
import type { MasterCore } from '../core.ts';
import { outcomeOf, type RunFacts, recordRun } from './state-history.ts';
import { callsOf, HIGHSTATE, type StateRun, stateRunOf } from './state-runs.ts';

/** What outlasts a restart. Times are seconds since the epoch. */
interface Kept {
  lastAnswer: number | null;
  highstate: HighstateOutcome | null;
  /** Open failures of the highstate, and of other runs with the time of the latest. */
  failing: { highstate: number; other: number; otherAt: number } | null;
}

export interface Standing extends Kept {
  readonly id: string;
  /** It has left a ping unanswered, and has answered nothing since. */
  isSilent: boolean;
  /** On the monotonic clock, in milliseconds, as is `pingedAt`. Undefined while it is up. */
  downSince: number | undefined;
  pingedAt: number;
  skew: number;
  /** Which of this master's writes was the last for it. A read that began before that write is out of date. */
  writtenAs: number;
}

const SAVE_BATCH = 500;

type Core = Pick<MasterCore, 'log' | 'counters' | 'store' | 'keyring' | 'roster' | 'cluster'>;

/** How each minion is doing. An answer costs one look-up here; only `survey` goes through them all. */
export class Standings {
  /** The minions that other masters of the cluster have found silent. */
  silentElsewhere: ReadonlySet<string> = new Set();
  private readonly readChanges: (() => Promise<Map<string, Kept>>) | undefined;
  private readonly core: Core;
  private readonly forgetAfter: number;
  private readonly byId = new Map<string, Standing>();
  private readonly unsaved = new Set<Standing>();
  /** The latest write of each minion that has one under way. */
  private readonly recording = new Map<string, Promise<void>>();
  private writes = 0;

  constructor(core: Core, forgetAfter: number) {
    this.core = core;
    this.forgetAfter = forgetAfter;
    this.readChanges = isShared(core.store) ? core.store.documents.reader(HEALTH_DOCUMENTS.minions) : undefined;
  }

  async load(): Promise<void> {
    for (const [id, kept] of await this.core.store.documents.all<Kept>(HEALTH_DOCUMENTS.minions)) {
      Object.assign(this.of(id), kept);
    }
  }

  /** Takes in what other masters have stored since the last call. */
  async catchUp(): Promise<void> {
    const writesBefore = this.writes;
    const changes = await this.readChanges?.();
    if (!changes?.size) return;
    const accepted = new Set(this.core.keyring.accepted.ids());
    for (const [id, kept] of changes) {
      if (accepted.has(id) && !this.recording.has(id) && this.of(id).writtenAs <= writesBefore)
        adopt(this.of(id), kept);
    }
  }

  silentHere(): string[] {
    return [...this.byId.values()].flatMap(({ id, isSilent }) => (isSilent && this.core.roster.isHere(id) ? [id] : []));
  }

  noteAnswer(id: string, skew?: number): void {
    const standing = this.of(id);
    standing.lastAnswer = epochSeconds();
    standing.isSilent = false;
    standing.skew = skew ?? standing.skew;
    this.unsaved.add(standing);
  }

  noteStates(id: string, load: Dict): void {
    for (const run of callsOf(load).flatMap((call) => stateRunOf(call) ?? [])) {
      const facts = { jid: textAt(load, 'jid') ?? '', time: epochSeconds(), isScheduled: load.has('schedule') };
      const recorded: Promise<void> = Promise.resolve(this.recording.get(id))
        .then(() => this.record(this.of(id), run, facts))
        .catch((error) => this.complain(error))
        .finally(() => this.recording.get(id) === recorded && this.recording.delete(id));
      this.recording.set(id, recorded);
    }
  }

  /** The accepted minions, brought up to date. The others are forgotten. */
  survey(): Standing[] {
    const { keyring, roster, cluster } = this.core;
    const now = performance.now();
    const accepted = keyring.accepted.ids().map((id) => this.of(id));
    for (const standing of accepted) {
      const { id, downSince } = standing;
      const isSilent = cluster && !roster.isHere(id) ? this.silentElsewhere.has(id) : standing.isSilent;
      // The time for which this master was out of its cluster is not held against minions.
      const since = cluster?.isServing === false ? now : (downSince ?? now);
      standing.downSince = roster.isConnected(id) && !isSilent ? undefined : since;
    }
    if (this.byId.size > accepted.length) {
      const staying = new Set(accepted);
      for (const standing of this.byId.values()) if (!staying.has(standing)) this.forget(standing);
    }
    return accepted;
  }

  /** The number of its states whose latest run failed. Outside the highstate, which is run again, a failure lapses. */
  failingStates({ failing }: Standing): number {
    if (!failing) return 0;
    return failing.highstate + (epochSeconds() - failing.otherAt < this.forgetAfter ? failing.other : 0);
  }

  /** In small transactions, between which requests are answered. */
  async save(): Promise<void> {
    await Promise.all(this.recording.values());
    // A minion may have moved to another master, whose news must not be overwritten.
    await this.catchUp();
    const due = [...this.unsaved];
    while (due.length > 0) {
      const batch = due.splice(0, SAVE_BATCH).filter((standing) => this.unsaved.has(standing));
      await Promise.all(batch.map((standing) => this.write(standing))).catch((error) => this.complain(error));
    }
  }

  private of(id: string): Standing {
    let standing = this.byId.get(id);
    if (!standing) {
      const kept = { lastAnswer: null, highstate: null, failing: null };
      standing = { id, ...kept, isSilent: false, downSince: undefined, pingedAt: 0, skew: 0, writtenAs: 0 };
      this.byId.set(id, standing);
    }
    return standing;
  }

  private async record(standing: Standing, run: StateRun, facts: RunFacts): Promise<void> {
    const { cluster, store } = this.core;
    const kept = cluster && (await store.documents.get<Kept>(HEALTH_DOCUMENTS.minions, standing.id));
    if (kept) adopt(standing, kept);
    const open = await recordRun(store.documents, standing.id, run, facts);
    const other = open.filter(({ scope }) => scope !== HIGHSTATE).map(({ failedAt }) => failedAt);
    const recent = other.filter((failedAt) => facts.time - failedAt < this.forgetAfter);
    const otherAt = recent.reduce((latest, failedAt) => Math.max(latest, failedAt), 0);
    standing.failing =
      open.length > 0 ? { highstate: open.length - other.length, other: recent.length, otherAt } : null;
    if (run.scope === HIGHSTATE) standing.highstate = outcomeOf(run, facts);
    await this.write(standing);
  }

  private write(standing: Standing): Promise<void> {
    const { id, lastAnswer, highstate, failing } = standing;
    this.unsaved.delete(standing);
    standing.writtenAs = ++this.writes;
    return this.core.store.documents.put(HEALTH_DOCUMENTS.minions, id, { lastAnswer, highstate, failing });
  }

  private forget(standing: Standing): void {
    const { id } = standing;
    if (this.recording.has(id)) return;
    this.byId.delete(id);
    this.unsaved.delete(standing);
    for (const kind of [HEALTH_DOCUMENTS.minions, HEALTH_DOCUMENTS.failures, HEALTH_DOCUMENTS.passes]) {
      this.core.store.documents.remove(kind, id).catch((error) => this.complain(error));
    }
  }

  private complain(error: unknown): void {
    const { counters, log } = this.core;
    if (counters.add('health_writes_failed')) log.error(`Cannot store how a minion is doing: ${errorMessage(error)}`);
  }
}

function adopt(standing: Standing, { lastAnswer, highstate, failing }: Kept): void {
  Object.assign(standing, {
    highstate,
    failing,
    lastAnswer: Math.max(lastAnswer ?? 0, standing.lastAnswer ?? 0) || null,
  });
}
