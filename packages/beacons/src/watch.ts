import { type Counters, errorMessage, type Logger } from '@brine/host';
import { type Dict, dict, type Fields, Float, roundFloat, str } from '@brine/values';
import type { Sensor, SensorScope, StateRunWatcher } from './beacon.ts';
import type { Entry } from './entry.ts';

/** What beacons need of their minion. */
export interface Surroundings {
  readonly id: string;
  /** `loop_interval`: no beacon is polled more often. */
  readonly shortestMs: number;
  readonly log: Logger;
  readonly counters: Counters;
  readonly watchStateRuns: StateRunWatcher;
  /** Where the entry was written, to put before a message about it. */
  placeOf?(entry: Entry): string;
  /** Why the entry cannot run. */
  fault(entry: Entry): Promise<string | undefined>;
  open(entry: Entry, scope: SensorScope): { sensor: Sensor; takesBaseline?: boolean };
  /** Each event has `tag` and `data`. */
  send(events: Dict[]): void;
  /** A `run_once` beacon has run. */
  onSpent(entry: Entry): void;
}

/** Node's timers hold no more. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const SLOW_REPORT_PAUSE_MS = 600_000;
/** The first poll may have to start a worker, while the host is still booting. */
const FIRST_POLL_GRACE_MS = 3000;

/** Polls one beacon on a clock of its own, never twice at once. */
export class Watch {
  readonly entry: Entry;
  private readonly around: Surroundings;
  private readonly intervalMs: number;
  private sensor: Sensor | undefined;
  private timer: NodeJS.Timeout | undefined;
  private isStopped = false;
  private lastFailure: string | undefined;
  private slowReportedAt = Number.NEGATIVE_INFINITY;

  constructor(entry: Entry, around: Surroundings) {
    this.entry = entry;
    this.around = around;
    this.intervalMs = Math.max((entry.intervalSeconds ?? 0) * 1000, around.shortestMs);
    this.start().catch((error) => this.fail(errorMessage(error)));
  }

  async stop(): Promise<void> {
    const { sensor } = this;
    [this.isStopped, this.sensor] = [true, undefined];
    clearTimeout(this.timer);
    try {
      await sensor?.close?.();
    } catch (error) {
      this.around.log.warning(`Cannot close the beacon ${this.entry.name}: ${errorMessage(error)}`);
    }
  }

  private async start(): Promise<void> {
    const { entry, around } = this;
    const fault = await around.fault(entry);
    if (this.isStopped) return;
    if (fault !== undefined) {
      const place = around.placeOf?.(entry) ?? '';
      around.log.error(`${place}Beacon ${entry.name} configuration invalid, not running. ${fault}`);
      this.announce('invalid', { error: fault });
      return;
    }
    const watchStateRuns = entry.pausesForStateRuns ? around.watchStateRuns : undefined;
    const { sensor, takesBaseline } = around.open(entry, { log: around.log, watchStateRuns });
    this.sensor = sensor;
    this.at(performance.now() + (takesBaseline ? 0 : this.intervalMs), () => this.turn(FIRST_POLL_GRACE_MS));
  }

  private at(time: number, act: () => unknown): void {
    const waitMs = time - performance.now();
    clearTimeout(this.timer);
    if (this.isStopped) return;
    const then = waitMs > LONGEST_TIMER_MS ? () => this.at(time, act) : act;
    this.timer = setTimeout(then, Math.max(0, Math.min(waitMs, LONGEST_TIMER_MS)));
  }

  private async turn(graceMs = 0): Promise<void> {
    const due = performance.now() + this.intervalMs;
    // Reported while it is still at work, since it may never finish.
    this.at(due + graceMs, () => this.reportSlow());
    await this.poll().catch((error) => this.fail(errorMessage(error)));
    // One that overran gets a rest, so that it does not keep a processor busy.
    this.at(performance.now() < due ? due : performance.now() + this.intervalMs, () => this.turn());
  }

  private async poll(): Promise<void> {
    const { entry, around } = this;
    if (entry.pausesForStateRuns && around.watchStateRuns()()) return;
    const findings = (await this.sensor?.poll()) ?? [];
    if (this.isStopped) return;
    if (this.lastFailure !== undefined) around.log.warning(`The beacon ${entry.name} works again`);
    this.lastFailure = undefined;
    if (findings.length > 0) around.send(findings.map((data) => this.eventOf(data)));
    if (!entry.runsOnce) return;
    around.onSpent(entry);
    await this.stop();
  }

  private get tag(): string {
    return `salt/beacon/${this.around.id}/${this.entry.name}/`;
  }

  private eventOf(data: Dict): Dict {
    const tag = this.tag + str(data.pop('tag') ?? '');
    if (!data.has('id')) data.set('id', this.around.id);
    return dict({ tag, data, beacon_name: this.entry.module });
  }

  /** A failure is reported once, however long it lasts. */
  private fail(error: string): void {
    if (this.isStopped) return;
    this.around.counters.add('beacon_polls_failed');
    if (error === this.lastFailure) return;
    this.lastFailure = error;
    this.around.log.error(`The beacon ${this.entry.name} failed: ${error}`);
    this.around.send([dict({ tag: this.tag, error, data: {}, beacon_name: this.entry.module })]);
    this.announce('failed', { error });
  }

  private reportSlow(): void {
    this.around.counters.add('beacon_polls_slow');
    if (performance.now() - this.slowReportedAt < SLOW_REPORT_PAUSE_MS) return;
    this.slowReportedAt = performance.now();
    const seconds = roundFloat(this.intervalMs / 1000, 3);
    this.around.log.warning(`The beacon ${this.entry.name} takes longer than its interval of ${seconds} s`);
    this.announce('slow', { interval: new Float(seconds) });
  }

  /** Not under `salt/beacon`, where a reactor would take it for a finding. */
  private announce(what: string, fields: Fields): void {
    const { around, entry } = this;
    const data = { beacon: entry.name, ...fields, id: around.id };
    around.send([dict({ tag: `salt/minion/${around.id}/beacon/${entry.name}/${what}`, data })]);
  }
}
