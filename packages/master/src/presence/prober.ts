import { randomInt } from 'node:crypto';
import { generateJid } from '@brine/host';
import type { Subscriber } from '@brine/transport';
import { type Dict, dict, numberAt, textAt, type Value } from '@brine/values';
import type { MasterCore } from '../core.ts';
import type { Line } from './roster.ts';

/** Salt's `unique_jid` adds a process id, which never starts with 0. */
export function isProbeJid(jid: Value | undefined): boolean {
  return typeof jid === 'string' && /^\d{20}_0\d{9}$/.test(jid);
}

export interface Answer {
  readonly id: string;
  /** Seconds by which the minion's clock is certainly ahead, or behind; undefined if the answer does not tell. */
  readonly skew: number | undefined;
}

interface Probe {
  readonly sentAt: number;
  readonly expiresAt: number;
  onAnswer(id: string): void;
}

/** Each greeting costs a signature on this thread, so a fleet that reconnects at once is greeted in small turns. */
const PACE = { lines: 10, everyMs: 10 };
/** A greeting is lost on a minion that is just changing keys. */
const GREET_AGAIN_MS = { first: 5000, longest: 60_000 };
const GREETING_LIFETIME_MS = 120_000;
/** A minion that has signed in normally has its own line within this time. */
const ARRIVAL_MS = 5000;

type Core = Pick<MasterCore, 'opts' | 'activity' | 'roster' | 'publisher'>;

/** Sends `test.ping` by the real publish and return path, down chosen lines only. It leaves no job and no event. */
export class Prober {
  private readonly core: Core;
  private readonly probes = new Map<string, Probe>();
  private readonly toGreet = new Set<Line>();
  private readonly greetedAt = new WeakMap<Line, number>();
  private readonly timers = new Set<NodeJS.Timeout>();
  private isPacing = false;
  private isSeeking = false;

  constructor(core: Core, onAnswer: (answer: Answer) => void) {
    this.core = core;
    core.activity.on('probeAnswer', (id, load) => {
      const probe = this.probes.get(textAt(load, 'jid') ?? '');
      probe?.onAnswer(id);
      onAnswer({ id, skew: probe && skewOf(load, probe.sentAt) });
      if (!probe) core.activity.emit('strayProbeAnswer', id, dict({ jid: load.get('jid'), ts: numberAt(load, 'ts') }));
    });
    core.activity.on('relayedProbeAnswer', (id, load) => {
      if (this.probes.has(textAt(load, 'jid') ?? '')) core.activity.emit('probeAnswer', id, load);
    });
  }

  /** Whether some connections are still waiting for their greeting. */
  get isBehind(): boolean {
    return this.toGreet.size > 0;
  }

  /** Call this once answers can come in. */
  start(): void {
    const { roster } = this.core;
    roster.onNewLine = (line) => this.greetSoon(line);
    for (const line of roster.unclaimed) this.greetSoon(line);
  }

  /** Gives the seconds that each of them took, without those that did not answer in time. */
  ping(ids: readonly string[], timeoutMs: number): Promise<Map<string, number>> {
    const lines = ids.map((id) => this.core.roster.linesOf(id));
    const route = lines.some(({ length }) => length === 0) ? undefined : lines.flat().map((line) => line.subscriber);
    const [owed, took, start] = [new Set(ids), new Map<string, number>(), performance.now()];
    return new Promise((resolve) => {
      const finish = (): void => {
        owed.clear();
        resolve(took);
      };
      if (ids.length === 0) return finish();
      this.after(timeoutMs, finish);
      this.send([...ids], route, timeoutMs, (id) => {
        if (owed.delete(id)) took.set(id, (performance.now() - start) / 1000);
        if (owed.size === 0) finish();
      });
    });
  }

  /** Call this regularly. */
  upkeep(timeoutMs: number): void {
    const now = performance.now();
    for (const [jid, { expiresAt }] of this.probes) if (expiresAt < now) this.probes.delete(jid);
    for (const line of this.core.roster.unclaimed) {
      const last = this.greetedAt.get(line) ?? now;
      const pause = Math.min(GREET_AGAIN_MS.longest, GREET_AGAIN_MS.first + last - line.openedAt);
      if (now - last >= pause) this.greetSoon(line);
    }
    if (!this.isSeeking && this.toGreet.size === 0) this.seekArrivals(timeoutMs);
  }

  close(): void {
    for (const timer of this.timers) clearTimeout(timer);
    this.core.roster.onNewLine = () => {};
  }

  /** A minion that signed in and got no line was only `salt-call`, or has died, or is behind a relay. */
  private seekArrivals(timeoutMs: number): void {
    const { roster } = this.core;
    const newestLine = [...roster.unclaimed].at(-1)?.openedAt ?? 0;
    // A line that opened after the sign-in may be its own, however long it stays silent: pillar can take minutes.
    const overdue = [...roster.arriving].filter(([, at]) => at > newestLine && performance.now() - at > ARRIVAL_MS);
    if (overdue.length === 0) return;
    const ids = overdue.map(([id]) => id);
    this.send(ids, undefined, GREETING_LIFETIME_MS, roster.seek(ids));
    this.isSeeking = true;
    this.after(timeoutMs, () => {
      this.isSeeking = false;
      for (const [id, at] of overdue) if (roster.arriving.get(id) === at) roster.arriving.delete(id);
    });
  }

  private greetSoon(line: Line): void {
    this.toGreet.add(line);
    if (!this.isPacing) this.greetSome();
  }

  /** Whoever answers a ping that only one line has carried is on that line. */
  private greetSome(): void {
    const { roster } = this.core;
    let count = 0;
    for (const line of this.toGreet) {
      this.toGreet.delete(line);
      if (!roster.unclaimed.has(line)) continue;
      this.greetedAt.set(line, performance.now());
      this.send('*', [line.subscriber], GREETING_LIFETIME_MS, (id) => roster.claim(line, id));
      if (++count === PACE.lines) break;
    }
    this.isPacing = count > 0;
    if (this.isPacing) this.after(PACE.everyMs, () => this.greetSome());
  }

  private send(tgt: string | string[], route: Subscriber[] | undefined, lifeMs: number, onAnswer: Probe['onAnswer']) {
    // The random part keeps a minion from claiming a line that is not its own.
    const jid = `${generateJid()}_0${String(randomInt(1e9)).padStart(9, '0')}`;
    this.probes.set(jid, { sentAt: Date.now(), expiresAt: performance.now() + lifeMs, onAnswer });
    const [tgt_type, user] = [tgt === '*' ? 'glob' : 'list', textAt(this.core.opts, 'user')];
    const load = dict({ fun: 'test.ping', arg: [], tgt, jid, ret: '', tgt_type, user, brine_probe: true });
    this.core.publisher.sendUnrecorded(load, route);
  }

  private after(ms: number, action: () => void): void {
    const timer = setTimeout(() => {
      this.timers.delete(timer);
      action();
    }, ms);
    this.timers.add(timer);
  }
}

/** The answer was stamped, in whole seconds, at some time between the question and now. */
function skewOf(answer: Dict, sentAt: number): number | undefined {
  const stamp = numberAt(answer, 'ts');
  if (stamp === undefined) return undefined;
  return Math.max(0, stamp - Math.floor(Date.now() / 1000)) || Math.min(0, stamp - Math.floor(sentAt / 1000));
}
