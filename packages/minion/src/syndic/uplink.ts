import { setTimeout as delay } from 'node:timers/promises';
import { generateNonce } from '@brine/crypto';
import { errorMessage, UserError } from '@brine/host';
import type { LogEntry, NewEntry, Store } from '@brine/store';
import { type Dict, dict, numberAt, pack, textAt, unpack } from '@brine/values';
import { Backoff } from '../link/backoff.ts';
import type { Masters } from '../link/masters.ts';
import type { SyndicScope } from './scope.ts';

/** The stream of what may go to whichever upper master is there. The others are named after a link's `origin`. */
export const ANY_MASTER = 'any';

const FOLLOWER = 'syndic';
const BATCH = { maxEntries: 500, maxBytes: 1024 * 1024 };
const SWEEP = { everyMs: 5000, entries: 5000 };
const RETURN_KEYS = ['return', 'retcode', 'success', 'out', 'fun_args', 'interrupted', 'user', 'metadata', 'schedule'];

class RefusedError extends UserError {}

/** Something for an upper master. Its `tag` is the command that takes it. */
export type Upward = Pick<NewEntry, 'tag' | 'body'>;

export function upwardEvent(tag: string, data: Dict): Upward {
  return { tag: '_minion_event', body: pack(dict({ data, tag }), 'exact') };
}

export function upwardReturn(jid: string, minion: string, event: Dict, load: Dict): Upward {
  const result = dict(Object.fromEntries(RETURN_KEYS.map((key) => [key, event.get(key)])));
  const item = dict({ jid, fun: event.get('fun') ?? null, load, master_id: event.get('master_id') });
  return { tag: '_syndic_return', body: pack(item.set('return', dict({}).set(minion, result)), 'exact') };
}

/** Takes what the spool holds to the upper masters: a stream for each, in order, through any outage or restart. */
export class Uplink {
  private readonly scope: SyndicScope;
  private readonly spool: Store;
  private readonly masters: Masters;
  private readonly streams = new Map<string, { followed: Promise<unknown>; wanted: boolean; busy?: Promise<void> }>();
  private pause = new AbortController();
  private sweeping = Promise.resolve();

  constructor(scope: SyndicScope, spool: Store, masters: Masters) {
    this.scope = scope;
    this.spool = spool;
    this.masters = masters;
    scope.signal.addEventListener('abort', () => this.hurry());
  }

  async resume(): Promise<void> {
    await this.spool.log.forgetEmptyStreams();
    for (const { stream } of await this.spool.log.cursors()) this.wake(stream);
    this.sweeping = this.sweep();
  }

  /** `store` writes the entries, along with whatever else belongs in the same commit. */
  async add(streams: string[], item: Upward, store: (entries: NewEntry[]) => Promise<unknown>): Promise<void> {
    await Promise.all(streams.map((stream) => this.stateOf(stream).followed));
    await store(streams.map((stream) => ({ stream, at: Date.now(), ...item })));
    for (const stream of streams) this.wake(stream);
  }

  /** A master is back. */
  hurry(): void {
    this.pause.abort();
    this.pause = new AbortController();
  }

  async stopped(): Promise<void> {
    await Promise.all([this.sweeping, ...[...this.streams.values()].map(({ busy }) => busy)]);
  }

  private stateOf(stream: string) {
    let state = this.streams.get(stream);
    if (!state) {
      state = { followed: this.spool.log.follow(stream, FOLLOWER), wanted: false };
      state.followed.catch(() => this.streams.delete(stream));
      this.streams.set(stream, state);
    }
    return state;
  }

  private wake(stream: string): void {
    const state = this.stateOf(stream);
    state.wanted = true;
    state.busy ??= (async () => {
      await state.followed.catch(() => undefined);
      while (state.wanted && !this.scope.signal.aborted) {
        state.wanted = false;
        await this.drain(stream);
      }
      state.busy = undefined;
    })();
  }

  private async drain(stream: string): Promise<void> {
    const { opts, signal, log, counters } = this.scope;
    const backoff = new Backoff(opts);
    // A batch that is sent again stays the same, with the same nonce, so that the master can recognise it.
    let batch: { entries: LogEntry[]; nonce: string } | undefined;
    while (!signal.aborted) {
      try {
        batch ??= { entries: await this.nextBatch(stream), nonce: generateNonce() };
        const last = batch.entries.at(-1);
        if (!last) return;
        await this.send(stream, last.tag, batch.entries, batch.nonce);
        await this.spool.log.advance({ stream, follower: FOLLOWER, seq: last.seq });
        batch = undefined;
        backoff.reset();
      } catch (error) {
        if (signal.aborted) return;
        // The master would answer the same nonce as before.
        if (error instanceof RefusedError) batch = undefined;
        if (counters.add('returns_delayed')) {
          log.warning(`Cannot pass returns and events up yet, and will keep trying: ${errorMessage(error)}`);
        }
        await delay(backoff.nextMs(), undefined, { signal: this.pause.signal }).catch(() => undefined);
      }
    }
  }

  /** The next entries that go by the same command. */
  private async nextBatch(stream: string): Promise<LogEntry[]> {
    const entries = await this.spool.log.read(stream, await this.spool.log.follow(stream, FOLLOWER), BATCH);
    const end = entries.findIndex(({ tag }) => tag !== entries[0]?.tag);
    return end < 0 ? entries : entries.slice(0, end);
  }

  private async send(stream: string, command: string, entries: LogEntry[], nonce: string): Promise<void> {
    const id = textAt(this.scope.opts, 'id') ?? '';
    const link = this.masters.find(stream) ?? this.masters.leading;
    // Signing in is left to the presence, which knows how long to wait for a key to be accepted.
    if (!link.carrier.isUp) throw new UserError(`the master at ${link.address} is not connected`);
    const items = entries.map(({ body }) => unpack(body, { dialect: 'exact' }) as Dict);
    const load =
      command === '_minion_event'
        ? dict({ events: items, pretag: `syndic/${id}` })
        : dict({ load: items.map((item) => item.set('id', id)) });
    const answer = await link.request(command, load, { nonce, tries: 1 });
    if (answer === false && command === '_syndic_return') {
      throw new RefusedError(
        `the master at ${link.address} takes no returns from this syndic. Set order_masters there`,
      );
    }
  }

  /** Frees what has been delivered, and holds the rest to the bounds of the returners' log. */
  private async sweep(): Promise<void> {
    const { below, signal, log, counters } = this.scope;
    const [maxBytes, maxAge] = [numberAt(below, 'returner_log_max_bytes'), numberAt(below, 'returner_log_max_age')];
    while (!signal.aborted) {
      try {
        while ((await this.spool.log.trim(SWEEP.entries)) > 0);
        const bounds = {
          maxBytes: maxBytes || Number.POSITIVE_INFINITY,
          before: maxAge ? Date.now() - maxAge * 1000 : 0,
        };
        for (const _dropped of await this.spool.log.evict(bounds, SWEEP.entries)) {
          if (counters.add('spool_entries_dropped')) {
            log.error('Dropped what waited for an upper master: returner_log_max_bytes or returner_log_max_age');
          }
        }
      } catch (error) {
        if (counters.add('sweeps_failed')) log.error(`Cannot trim the spool: ${errorMessage(error)}`);
      }
      await delay(SWEEP.everyMs, undefined, { signal }).catch(() => undefined);
    }
  }
}
