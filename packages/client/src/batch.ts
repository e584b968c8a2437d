import { errorCode, UserError } from '@brine/host';
import { compareText, dict } from '@brine/values';
import { isBatchStopRequested, saveBatch } from './batch-register.ts';
import type { LocalClient, RunningJob } from './client.ts';
import type { Job, Outcome, Patience } from './job.ts';
import { inSeconds, Mailbox } from './mailbox.ts';

export interface BatchOptions extends Patience {
  /** How many minions may run the job at once: `10`, or `25%` of those that answer a ping. */
  readonly size: string;
  /** Seconds for which a place stays empty after its minion has finished. */
  readonly wait?: number;
  /** Stop at the first minion that fails or falls silent. */
  readonly failhard?: boolean;
  /** Where to keep the batch's progress for the `batch` runners, and in whose name. */
  readonly register?: { readonly cachedir: string; readonly user: string };
}

type HaltReason = 'failhard' | 'stop';

export type BatchEvent =
  | Outcome
  /** It did not answer the ping, and gets no job. */
  | { readonly kind: 'unreachable'; readonly id: string }
  | { readonly kind: 'started'; readonly jid: string; readonly minions: readonly string[] }
  /** `unfinished` are the minions that still run the job, and those that never got it. */
  | { readonly kind: 'halted'; readonly reason: HaltReason; readonly unfinished: readonly string[] };

/** Runs a job on a few minions at a time, all under one jid. Yields nothing when the target matches no minion. */
export async function* runInBatches(client: LocalClient, job: Job, options: BatchOptions): AsyncGenerator<BatchEvent> {
  const sizeFor = parseBatchSize(options.size);
  const { tgt, tgtType, delimiter } = job;
  const pings = await client.run({ tgt, tgtType, delimiter, fun: 'test.ping' }, options);
  for (const { kind, id } of pings) if (kind === 'silent') yield { kind: 'unreachable', id };
  const live = pings.flatMap(({ kind, id }) => (kind === 'returned' ? [id] : [])).sort(compareText);
  yield* new Rollout(client, job, options, live, sizeFor(live.length)).run();
}

function parseBatchSize(text: string): (minions: number) => number {
  if (/^\d+$/.test(text)) return () => Math.max(1, Number(text));
  const percent = /^(?:%[\d.]+|[\d.]+%)$/.test(text) ? Number(text.replace('%', '')) : Number.NaN;
  if (Number.isNaN(percent))
    throw new UserError(`A batch size is a number or a percentage, such as 10 or 25%, not '${text}'`);
  return (minions) => Math.max(1, Math.floor((percent / 100) * minions));
}

class Rollout {
  private readonly client: LocalClient;
  private readonly options: BatchOptions;
  private readonly waiting: string[];
  private readonly size: number;
  private readonly active = new Set<string>();
  private readonly finished = new Mailbox<Outcome>();
  /** When each resting place opens again, soonest first. */
  private resting: number[] = [];
  private job: Job;
  private readonly tally: { readonly total: number; completed: number; failed: number };
  private readonly created = Date.now();
  private halted: HaltReason | undefined;

  constructor(client: LocalClient, job: Job, options: BatchOptions, minions: string[], size: number) {
    this.client = client;
    this.job = job;
    this.options = options;
    this.waiting = minions;
    this.size = size;
    this.tally = { total: minions.length, completed: 0, failed: 0 };
  }

  async *run(): AsyncGenerator<BatchEvent> {
    try {
      yield* this.roll();
      if (this.halted) yield { kind: 'halted', reason: this.halted, unfinished: [...this.active, ...this.waiting] };
    } finally {
      this.register(false);
    }
  }

  private async *roll(): AsyncGenerator<BatchEvent> {
    const { wait = 0, failhard } = this.options;
    while (this.waiting.length > 0 || this.active.size > 0) {
      if (this.waiting.length > 0 && this.isAskedToStop()) this.halted = 'stop';
      if (this.halted && this.active.size === 0) return;
      this.resting = this.resting.filter((opensAt) => opensAt > inSeconds(0));
      const free = this.size - this.active.size - this.resting.length;
      if (!this.halted && free > 0 && this.waiting.length > 0) yield* this.launch(this.waiting.splice(0, free));
      this.register(true);
      const outcomes = await this.finished.take(this.resting[0] ?? Number.POSITIVE_INFINITY);
      for (const outcome of outcomes) {
        this.active.delete(outcome.id);
        this.tally[outcome.kind === 'silent' || outcome.retcode !== 0 ? 'failed' : 'completed']++;
        if (wait > 0) this.resting.push(inSeconds(wait));
        yield outcome;
      }
      if (failhard && this.tally.failed > 0) {
        this.halted = 'failhard';
        return;
      }
    }
  }

  private isAskedToStop(): boolean {
    const [{ register }, { jid }] = [this.options, this.job];
    return register !== undefined && jid !== undefined && isBatchStopRequested(register.cachedir, jid);
  }

  private register(isRunning: boolean): void {
    const [{ register }, { jid, fun, tgt, tgtType = 'glob' }] = [this.options, this.job];
    if (!register || !jid) return;
    const { total, completed, failed } = this.tally;
    const summary = dict({
      ...{
        jid,
        fun,
        tgt,
        tgt_type: tgtType,
        total,
        completed,
        active: this.active.size,
        pending: this.waiting.length,
        failed,
      },
      ...{
        batch_size: this.size,
        halted: this.halted !== undefined,
        halted_reason: this.halted ?? null,
        driver: 'cli',
      },
      ...{ user: register.user, created: this.created / 1000, last_progress: Date.now() / 1000 },
    });
    try {
      saveBatch(register.cachedir, { jid, summary, active: [...this.active], isRunning });
    } catch (error) {
      // The job may be the one that frees the disk, and matters more than its listing.
      if (errorCode(error) === undefined) throw error;
    }
  }

  private async *launch(minions: string[]): AsyncGenerator<BatchEvent> {
    for (const id of minions) this.active.add(id);
    const running = await this.client.start({ ...this.job, tgt: minions, tgtType: 'list' }, this.options);
    this.collect(minions, running).catch((error: Error) => this.finished.fail(error));
    if (!running) return;
    this.job = { ...this.job, jid: running.jid };
    yield { kind: 'started', jid: running.jid, minions };
  }

  /** Gives one outcome for each minion, even one whose key was deleted since the ping. */
  private async collect(minions: string[], running: RunningJob | undefined): Promise<void> {
    const owed = new Set(minions);
    for await (const outcome of running?.outcomes ?? []) if (owed.delete(outcome.id)) this.finished.put(outcome);
    for (const id of owed) this.finished.put({ kind: 'silent', id, jid: this.job.jid ?? '' });
  }
}
