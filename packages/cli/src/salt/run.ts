import { type BatchEvent, type Job, type LocalClient, type Outcome, runInBatches } from '@brine/client';
import { currentUser } from '@brine/transport';
import { Dict, numberAt, repr, textAt, truthy } from '@brine/values';
import type { DetailedExit } from '../command/detailed-exit.ts';
import { display, lenientExit, notice, printError } from '../command/index.ts';
import { noticeNoMatch, unlessBadTarget } from '../command/target.ts';
import { LiveProgress } from './live-progress.ts';
import { Tally } from './tally.ts';
import { batchView, docsView, progressView, staticView, streamingView, type View } from './views.ts';

const EXIT_NO_RETURN = 2;

export function reportNoReturn(): number {
  printError('ERROR: No return received');
  return EXIT_NO_RETURN;
}

/** One job as `salt` runs it: its notices, its output and its exit code. */
export class SaltRun {
  /** Known once the job is published. */
  jid: string | undefined;
  private readonly client: LocalClient;
  private readonly job: Job;
  private readonly opts: Dict;
  private readonly tally = new Tally();
  private readonly detailed: DetailedExit | undefined;
  private readonly live: LiveProgress | undefined;
  private expected = 0;
  private halted: string | undefined;

  constructor(client: LocalClient, job: Job, opts: Dict, detailed?: DetailedExit) {
    this.detailed = detailed;
    this.live = job.isWatched ? new LiveProgress(opts) : undefined;
    this.client = client;
    this.job = job;
    this.opts = opts;
  }

  /** Runs on every minion at once. */
  async together(): Promise<number> {
    const onOutage = (seconds: number): void =>
      printError(`The master has gone away. Waiting up to ${seconds} s for it; job ${this.jid} goes on regardless.`);
    const running = await unlessBadTarget(this.client.start(this.job, { onOutage }));
    if (!running) return this.nobody();
    [this.jid, this.expected] = [running.jid, running.minions.length];
    const special = this.specialView();
    const view = this.planView() ?? special ?? streamingView(this.opts);
    this.live?.expect(running.jid, running.minions);
    this.announce(running.jid);
    const listsSilent = this.has('strict_exit') || (!special && (this.has('show_timeout') || this.has('verbose')));
    for await (const outcome of running.outcomes) {
      this.count(outcome);
      if (outcome.kind === 'returned' || listsSilent) view.show(outcome);
    }
    this.finish(view, special === undefined);
    if (this.job.deliverWithin && this.tally.silent.length > 0) {
      printError(`The job waits for the minions that are away. Follow it with: salt-run jobs.status ${running.jid}`);
    }
    // Under order_masters a job is sent although it may match nobody.
    if (this.tally.total === 0 || (this.has('static') && this.tally.returned === 0)) return reportNoReturn();
    const showsFailure = this.tally.highestRetcode > 0 || (listsSilent && this.tally.silent.length > 0);
    return showsFailure && !special ? reportFailure() : this.strictExit();
  }

  async inBatches(size: string): Promise<number> {
    const special = this.specialView();
    const view = this.planView() ?? special ?? batchView(this.opts);
    const register = { cachedir: textAt(this.opts, 'cachedir') ?? '', user: currentUser() };
    const options = { size, wait: numberAt(this.opts, 'batch_wait'), failhard: this.has('failhard'), register };
    const follow = async (): Promise<void> => {
      for await (const event of runInBatches(this.client, this.job, options)) this.onBatchEvent(event, view);
    };
    await unlessBadTarget(follow());
    if (this.tally.total === 0) noticeNoMatch(this.opts);
    if (this.tally.total === 0 && !this.has('static')) notice('No minions matched the target.', this.opts);
    this.finish(view, false);
    if (this.halted) printError(`[ERROR   ] Batch run stopped due to ${this.halted}`);
    if (this.jid === undefined) return reportNoReturn();
    if (this.has('static')) return this.strictExit();
    return Math.min(this.tally.highestRetcode, 255) || (this.halted ? 1 : this.strictExit());
  }

  private onBatchEvent(event: BatchEvent, view: View): void {
    const say = (text: string): void => (this.has('static') ? undefined : notice(text, this.opts));
    const record = (outcome: Outcome): void => {
      this.count(outcome);
      if (outcome.kind === 'returned' || this.has('strict_exit')) view.show(outcome);
    };
    if (event.kind === 'started') {
      this.jid = event.jid;
      this.live?.expect(event.jid, event.minions);
      this.expected += event.minions.length;
      say(`\nExecuting run on ${repr([...event.minions])}\n`);
    } else if (event.kind === 'unreachable') {
      say(`Minion ${event.id} did not respond. No job will be sent.`);
      record({ kind: 'silent', id: event.id, jid: '' });
    } else if (event.kind === 'halted') {
      this.halted = event.reason === 'stop' ? 'batch.stop' : event.reason;
      for (const id of event.unfinished) record({ kind: 'silent', id, jid: '' });
    } else {
      if (event.kind === 'silent') printError(`Minion '${event.id}' failed to respond to job sent`);
      record(event);
    }
  }

  private count(outcome: Outcome): void {
    this.tally.add(outcome);
    this.live?.settle(outcome.id);
    if (outcome.kind === 'returned') this.detailed?.add(outcome.value);
  }

  /** Plans are compared with each other, unless another form of output is asked for. */
  private planView(): View | undefined {
    const isGrouped = this.job.fun === 'state.plan' && (textAt(this.opts, 'output') ?? 'plan') === 'plan';
    return isGrouped && !this.has('progress') ? staticView(this.job, this.opts, 'plan') : undefined;
  }

  /** With any of these, Salt exits 0 whatever the minions return. */
  private specialView(): View | undefined {
    if (this.job.fun === 'sys.doc') return docsView(this.opts);
    if (this.has('static')) return staticView(this.job, this.opts);
    return this.has('progress') ? progressView(() => this.expected) : undefined;
  }

  private announce(jid: string): void {
    const heading = `Executing job with jid ${jid}`;
    const say = this.has('static') ? printError : notice;
    if (this.has('verbose')) say(`${heading}\n${'-'.repeat(heading.length)}\n`, this.opts);
    else if (this.has('show_jid')) say(`jid: ${jid}`, this.opts);
  }

  /** Where Salt would drop the summary, it goes to stderr. */
  private finish(view: View, saltSummarizes: boolean): void {
    this.live?.stop();
    view.finish?.();
    const summary = this.tally.summary(this.has('verbose'));
    if (this.has('progress')) notice(summary, this.opts);
    else if (!this.has('cli_summary') || this.job.fun === 'sys.doc') return;
    else if (saltSummarizes && !textAt(this.opts, 'output')) notice(summary, this.opts);
    else printError(summary);
  }

  private nobody(): number {
    noticeNoMatch(this.opts);
    if (this.job.fun !== 'sys.doc') {
      display(new Dict(), undefined, this.opts);
      return reportNoReturn();
    }
    printError('No minions found to gather docs from');
    return EXIT_NO_RETURN;
  }

  private strictExit(): number {
    return this.tally.allWell || lenientExit(this.opts) === 0 ? 0 : reportFailure();
  }

  private has(option: string): boolean {
    return truthy(this.opts.get(option));
  }
}

function reportFailure(): number {
  printError('ERROR: Minions returned with non-zero exit code');
  return 1;
}
