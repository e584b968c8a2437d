import { UserError } from '@brine/host';
import { compareText, Dict } from '@brine/values';
import type { Job, Outcome, Patience, Publication, Returned } from './job.ts';
import { inSeconds, Mailbox } from './mailbox.ts';
import type { RestartWatcher, ReturnRouter } from './returns.ts';

const PROBE_RETRY_SECONDS = 0.25;
/** An ordinary restart is over by then, and needs no remark. */
const QUIET_RETRIES = 40;

/**
 * Collects one job's returns. After `timeout`, the minions that have not returned are asked with `saltutil.find_job`,
 * once every `gatherJobTimeout`, until none of them says that it is still running the job. Silence counts only
 * if neither the master nor the minion has restarted since the question.
 */
export class Gathering {
  private readonly router: ReturnRouter;
  private readonly publish: (job: Job) => Promise<Publication | undefined>;
  private readonly patience: Required<Patience>;
  /** Holds at most one return for each minion. */
  private readonly mailbox = new Mailbox<Returned>();
  private readonly heard = new Set<string>();
  /** With syndics: those whose returns have left the mailbox. */
  private readonly given = new Set<string>();
  private pending = new Set<string>();
  private unreached = new Set<string>();
  private someoneRuns = false;
  private lastChance = 0;
  /** A question that was asked before this may not have been heard. */
  private calmFrom = 0;
  private syndics:
    | { readonly seconds: number; readonly listed: ReadonlySet<string> | undefined; noted: number }
    | undefined;

  constructor(router: ReturnRouter, publish: Gathering['publish'], patience: Required<Patience>) {
    this.router = router;
    this.publish = publish;
    this.patience = patience;
  }

  readonly onReturn = (returned: Returned): void => {
    if (this.heard.has(returned.id)) return;
    this.heard.add(returned.id);
    this.mailbox.put(returned);
  };

  /** Lower masters get `seconds` to name their minions. A target that is a list needs no wait once all have returned. */
  expectSyndics(seconds: number, listed: readonly string[] | undefined): void {
    this.syndics = { seconds, listed: listed && new Set(listed), noted: 0 };
  }

  abandon(): void {
    this.mailbox.fail(new UserError('The client was closed while a job was running.'));
  }

  /** Returns as they arrive, and then the minions that stayed silent. */
  async *outcomes({ jid, minions, missing, absent }: Publication): AsyncGenerator<Outcome> {
    this.pending = new Set(minions);
    // Only a minion that never got the job is given up at once. One that loses its connection later may still return.
    for (const id of absent) if (!this.heard.has(id)) this.pending.delete(id);
    this.unreached = new Set(absent);
    const watcher = this.restartWatcher(jid);
    this.router.watchers.add(watcher);
    try {
      yield* this.returnsWhileRunning(jid);
    } finally {
      this.router.watchers.delete(watcher);
    }
    const silent = [...[...this.pending, ...this.unreached].sort(compareText), ...missing.toSorted(compareText)];
    for (const id of new Set(silent))
      if (this.pending.has(id) || this.unreached.has(id) || !this.heard.has(id)) yield { kind: 'silent', id, jid };
  }

  private async *returnsWhileRunning(jid: string): AsyncGenerator<Returned> {
    const timeoutAt = inSeconds(this.patience.timeout);
    yield* this.returnsWhileSyndicsReport(jid);
    yield* this.returnsUntil(timeoutAt);
    for (this.addLowerMinions(jid); this.pending.size > 0; this.addLowerMinions(jid)) {
      const askedAt = inSeconds(0);
      yield* this.probe(jid);
      if (!this.someoneRuns && this.router.isListening && askedAt >= this.calmFrom) break;
    }
    yield* this.returnsUntil(this.lastChance);
    if (this.pending.size === 0) return;
    // A return may be stored without its event: during a restart, or when a cluster's database cannot confirm it.
    await this.collectMissed(jid);
    yield* this.returnsUntil(inSeconds(0));
  }

  private async *returnsWhileSyndicsReport(jid: string): AsyncGenerator<Returned> {
    if (!this.syndics) return;
    const { seconds, listed } = this.syndics;
    const [deadline, owed] = [inSeconds(seconds), new Set(listed)];
    while (!listed || owed.size > 0) {
      const arrived = await this.mailbox.take(deadline);
      for (const { id } of arrived) owed.delete(id);
      yield* this.noted(arrived);
      if (arrived.length === 0) break;
    }
    this.addLowerMinions(jid);
  }

  private addLowerMinions(jid: string): void {
    const { syndics } = this;
    if (!syndics) return;
    const announced = this.router.announced.get(jid) ?? [];
    for (const id of announced.slice(syndics.noted)) {
      if (!this.given.has(id) && (syndics.listed?.has(id) ?? true)) this.pending.add(id);
    }
    syndics.noted = announced.length;
  }

  private *noted(arrived: Returned[]): Generator<Returned> {
    for (const returned of arrived) {
      if (this.syndics) this.given.add(returned.id);
      this.pending.delete(returned.id);
      this.unreached.delete(returned.id);
      yield returned;
    }
  }

  private async collectMissed(jid: string): Promise<void> {
    for (const returned of await this.router.missedReturns(jid, [...this.pending])) this.onReturn(returned);
  }

  private restartWatcher(jid: string): RestartWatcher {
    return {
      onMasterBack: () => {
        // Minions need a while to connect again.
        this.calmFrom = inSeconds(this.patience.gatherJobTimeout);
        void this.collectMissed(jid);
      },
      onMinionStart: (id) => {
        if (this.pending.has(id)) this.calmFrom = Math.max(this.calmFrom, inSeconds(0));
      },
    };
  }

  private async *returnsUntil(deadline: number): AsyncGenerator<Returned> {
    while (this.pending.size > 0) {
      const arrived = await this.mailbox.take(deadline);
      if (arrived.length === 0) return;
      yield* this.noted(arrived);
    }
  }

  private async *probe(jid: string): AsyncGenerator<Returned> {
    this.someoneRuns = false;
    const onAnswer = ({ id, value, retcode }: Returned): void => {
      if (retcode !== 0 || !(value instanceof Dict) || value.size === 0 || !this.pending.has(id)) return;
      this.someoneRuns = true;
      this.lastChance = inSeconds(this.patience.timeout);
    };
    const question = yield* this.ask(jid, onAnswer);
    if (!question) return;
    try {
      yield* this.returnsUntil(inSeconds(this.patience.gatherJobTimeout));
    } finally {
      this.router.forget(question.jid, onAnswer);
    }
  }

  /** The job itself may be restarting the master, so an unreachable one gets time to come back. */
  private async *ask(
    jid: string,
    onAnswer: (answer: Returned) => void,
  ): AsyncGenerator<Returned, Publication | undefined> {
    const giveUp = inSeconds(this.patience.masterOutageTimeout);
    for (let attempt = 0; this.pending.size > 0; attempt++) {
      if (attempt === QUIET_RETRIES) this.patience.onOutage(this.patience.masterOutageTimeout);
      const job = { tgt: [...this.pending], tgtType: 'list', fun: 'saltutil.find_job', arg: [jid] };
      try {
        return await this.router.follow(() => this.publish(job), onAnswer);
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        if (inSeconds(0) >= giveUp) throw new UserError(`Lost track of job ${jid}. ${error.message}`, error.exitCode);
      }
      yield* this.returnsUntil(inSeconds(PROBE_RETRY_SECONDS));
    }
    return undefined;
  }
}
