import { decodeBody, type EventBus } from '@brine/events';
import { type Counters, errorMessage, type Logger } from '@brine/host';
import { type Dict, dict, type Fields, repr, traverse, type Value } from '@brine/values';
import type { Pending, RenderPool } from './lane.ts';
import { Debouncer, RateLimiter } from './limits.ts';
import { RenderQueue } from './queue.ts';
import type { Fault, Occasion, Reaction, Rendering } from './reaction.ts';
import { type Rule, Rules } from './rules.ts';
import { readSettings, type Settings } from './settings.ts';

/** Runners and wheel functions that the reactor starts have this user, and their events are passed over. */
export const REACTOR_USER = 'Reactor';
const OWN_TAGS = 'brine/reactor/';

/** The daemon that a reactor runs in. */
export interface ReactorHost {
  readonly opts: Dict;
  readonly log: Logger;
  readonly counters: Counters;
  readonly bus: Pick<EventBus, 'fire' | 'addListener'>;
  /** Events whose reactions may be under way at once. Further ones wait. */
  readonly maxActive: number;
  openPool(maxWorkers: number): RenderPool;
  ask(service: string, argument: Value): Promise<Value>;
  /** Rejects with the reason if the reaction fails. */
  perform(reaction: Reaction): Promise<void>;
  /** Whether each reaction to an event ends before its next begins. */
  readonly oneByOne?: boolean;
}

type Heard = Omit<Pending, 'files'>;

interface Gate {
  readonly debouncer: Debouncer | undefined;
  readonly limiter: RateLimiter | undefined;
}

/** Listens to a bus, has the files of matching rules rendered, and hands each reaction to its daemon. */
export class Reactor {
  readonly rules: Rules;
  /** While this is false, events are passed over. */
  isLeader = true;
  private readonly host: ReactorHost;
  private readonly settings: Settings;
  private readonly queue: RenderQueue;
  private readonly gates = new Map<string, Gate>();
  private closed = false;

  /** Throws `UserError` for a fault in the options. */
  constructor(host: ReactorHost) {
    const { opts, log, bus, ask, maxActive } = host;
    this.host = host;
    this.settings = readSettings(opts);
    this.rules = new Rules(opts.get('reactor') ?? null, log);
    // Each of the two lanes may have this many.
    const pool = host.openPool(2 * this.settings.maxWorkers);
    const react = (event: Pending, rendering: Rendering) => this.react(event, rendering);
    this.queue = new RenderQueue({ ...this.settings, pool, ask, maxActive, react });
    host.counters.watch('reactor', 'events', () => this.queue.state);
    for (const [tag, { debounceMs, rate }] of this.settings.limits) {
      if (!this.rules.all().some((rule) => rule.tag === tag))
        log.warning(`reactor_limits: no rule has the tag '${tag}'`);
      const debouncer = debounceMs === undefined ? undefined : new Debouncer(debounceMs);
      this.gates.set(tag, { debouncer, limiter: rate && new RateLimiter(rate) });
    }
    bus.addListener((tag, body) => this.answer(tag, body));
  }

  answer(tag: string, body: Buffer, occasion?: Occasion): void {
    occasion?.hold();
    try {
      this.hear({ tag, body, occasion });
    } catch (error) {
      this.host.log.warning(`The reactor cannot read the event ${tag}: ${errorMessage(error)}`);
    }
    occasion?.release();
  }

  /** False while the event would be dropped, and waiting would help. */
  hasRoomFor(body: Buffer): boolean {
    return this.queue.hasRoomFor(body) || this.queue.state.waiting === 0;
  }

  close(): void {
    this.closed = true;
    let lost = this.queue.clear();
    for (const { debouncer } of this.gates.values()) lost += debouncer?.clear() ?? 0;
    if (lost > 0) this.host.log.warning(`The reactor stopped with ${lost} events unanswered`);
  }

  private hear(event: Heard): void {
    const { tag, body } = event;
    if (this.closed || !this.isLeader) return;
    const rules = this.rules.all().filter((rule) => rule.matches(tag));
    // Most events are never decoded in this process.
    if (rules.length === 0 || (body.includes(REACTOR_USER) && decodeBody(body).data.get('user') === REACTOR_USER))
      return;
    const files: string[] = [];
    const verdicts = new Map<string, boolean>();
    for (const rule of rules) {
      const passes = verdicts.get(rule.tag) ?? this.passesNow(rule, event);
      verdicts.set(rule.tag, passes);
      if (passes) files.push(...rule.files);
    }
    this.enqueue({ ...event, files });
  }

  /** Rules that share a tag share its limits. An event that is held back comes to them later, if at all. */
  private passesNow(rule: Rule, event: Heard): boolean {
    const { tag, body, occasion } = event;
    const gate = this.gates.get(rule.tag);
    if (!gate) return true;
    const [{ data }, groupBy] = [decodeBody(body), this.settings.limits.get(rule.tag)?.groupBy];
    const group = groupBy === undefined ? null : (traverse(data, groupBy) ?? null);
    const withinRate = (): boolean => {
      const verdict = gate.limiter?.judge(repr(group)) ?? 'pass';
      if (verdict !== 'pass') this.host.counters.add('reactor_events_limited');
      if (verdict === 'announce') {
        this.host.log.warning(`The reactor is skipping events for '${rule.tag}': they are over its rate_limit`);
        this.announce('limited', tag, { rule: rule.tag, group });
      }
      return verdict === 'pass';
    };
    if (!gate.debouncer) return withinRate();
    const release = (): void => {
      const files = this.rules.all().flatMap((other) => (other.tag === rule.tag ? other.files : []));
      if (withinRate()) this.enqueue({ ...event, files });
      occasion?.release();
    };
    occasion?.hold();
    gate.debouncer.hold(
      repr(groupBy === undefined ? [tag, data.get('id') ?? null] : group),
      release,
      occasion?.release,
    );
    return false;
  }

  private enqueue(event: Pending): void {
    const { counters, log } = this.host;
    if (event.files.length === 0) return;
    if (this.queue.add(event)) return void event.occasion?.hold();
    if (!counters.add('reactor_events_dropped')) return;
    const dropped = counters.get('reactor_events_dropped');
    log.error(`The reactor's queue is full (reactor_worker_hwm). Dropped ${event.tag}, and ${dropped} in all.`);
    this.announce('dropped', event.tag, { dropped });
  }

  private async react({ tag, occasion }: Pending, { reactions, faults }: Rendering): Promise<void> {
    for (const fault of faults) this.fail(tag, fault);
    const started: Promise<void>[] = [];
    for (const reaction of reactions) {
      if (this.closed) break;
      const done = (occasion ?? this.host).perform(reaction).catch((error) => {
        this.fail(tag, { ...reaction, reason: `${reaction.kind}.${reaction.fun}: ${errorMessage(error)}` });
      });
      if (this.host.oneByOne) await done;
      else started.push(done);
    }
    await Promise.all(started);
    if (!this.closed) occasion?.release();
  }

  private fail(tag: string, { file, line, id, reason }: Fault): void {
    this.host.counters.add('reactions_failed');
    this.host.log.error(`The reaction to ${tag} failed: ${file}${line === null ? '' : `:${line}`}: ${reason}`);
    this.announce('error', tag, { file, line, reaction: id, error: reason });
  }

  /** Rules may answer these events. Trouble with such a rule is only logged, which ends the loop. */
  private announce(kind: string, tag: string, fields: Fields): void {
    if (tag.startsWith(OWN_TAGS)) return;
    // Not from within the listener, or later listeners would hear of this before its cause.
    queueMicrotask(() => this.host.bus.fire(OWN_TAGS + kind, dict({ tag, ...fields })));
  }
}
