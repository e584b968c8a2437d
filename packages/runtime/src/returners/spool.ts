import { errorMessage } from '@brine/host';
import {
  type Address,
  addressToValue,
  type Destination,
  type Entry,
  Followers,
  type FollowScope,
  minionSources,
  type Outcome,
  resolveSettings,
} from '@brine/returners';
import { openSpool, type Store } from '@brine/store';
import { type Dict, dict, dictAt, numberAt, pack, textAt, unpack, type Value } from '@brine/values';
import type { MinionData } from '../context.ts';
import { WorkerPool } from '../workers/pool.ts';
import { ship } from './ship.ts';
import { ReturnerWorkers } from './workers.ts';

const FOLLOWER = 'returner';
const MAX_WORKERS = 8;
const MAX_QUEUED = 1000;
const QUERY_TIMEOUT_MS = 120_000;
const STOP_GRACE_MS = 2000;

export interface SpoolScope extends Omit<FollowScope, 'entries'> {
  readonly data: MinionData;
}

/**
 * The results that a daemon owes its returners, on disk. Each destination has a stream, named after it. Its settings
 * are looked up at each attempt, so that a mended password applies to what is already waiting.
 */
export class Spool {
  private readonly scope: SpoolScope;
  private readonly store: Store;
  private readonly pool: ReturnerWorkers;
  private readonly followers: Followers;
  private resuming: Promise<void> = Promise.resolve();

  static async open(scope: SpoolScope): Promise<Spool> {
    return new Spool(scope, await openSpool(scope.data.opts));
  }

  private constructor(scope: SpoolScope, store: Store) {
    const { data, log, counters } = scope;
    const idleMs = (numberAt(data.opts, 'worker_idle_timeout') ?? 20) * 1000;
    const limits = { maxWorkers: MAX_WORKERS, maxQueued: MAX_QUEUED, idleMs };
    this.scope = scope;
    this.store = store;
    this.pool = new ReturnerWorkers(
      (name) => new WorkerPool({ name, program: `${name}-worker`, ...limits, log, counters }),
    );
    this.followers = new Followers({ ...scope, entries: store.log }, data.opts);
  }

  async add(destination: Destination, entry: Entry): Promise<void> {
    const [stream, { log }] = [streamOf(destination), this.store];
    // In one commit, so that no other process finds the stream empty and forgets it.
    await Promise.all([log.follow(stream, FOLLOWER), log.append([{ stream, ...entry }])]);
  }

  /** Delivers in the background all that waits, including what other processes have added. */
  resume(): Promise<void> {
    const next = this.resuming.then(() => this.followAll()).then(() => this.followers.wake());
    this.resuming = next.catch(() => undefined);
    return next;
  }

  async hasBacklog(destination: Destination): Promise<boolean> {
    const stream = streamOf(destination);
    const cursor = (await this.store.log.cursors()).find((candidate) => candidate.stream === stream);
    return !!cursor && (await this.store.log.read(stream, cursor.seq, { maxEntries: 1, maxBytes: 1 })).length > 0;
  }

  /** One attempt, which bypasses the disk. Throws if the settings are wrong. */
  deliver(destination: Destination, entries: readonly Entry[]): Promise<Outcome> {
    return ship(this.pool, this.addressOf(destination), 'returns', entries);
  }

  /** Reads back from a returner. `question` has `query`, which names a `Reader`'s method, and `argument`. */
  query(name: string, question: Dict): Promise<Value> {
    const argument = addressToValue(this.addressOf({ name })).update(question);
    return this.pool.run({ name: 'query', argument, timeoutMs: QUERY_TIMEOUT_MS });
  }

  /** One attempt at a destination's backlog, for when no daemon is running. Gives the fault, if there is one. */
  async drain(destination: Destination): Promise<string | undefined> {
    await this.followAll();
    const follower = this.followers.all.find(({ spec }) => spec.stream === streamOf(destination));
    try {
      while ((await follower?.step()) !== undefined);
      return undefined;
    } catch (error) {
      return errorMessage(error);
    } finally {
      await this.followers.sweep();
    }
  }

  async close(): Promise<void> {
    const timer = setTimeout(() => void this.pool.close('the daemon is stopping'), STOP_GRACE_MS);
    await this.resuming;
    await this.followers.stop();
    clearTimeout(timer);
    await this.pool.close('the daemon is stopping');
    this.store.close();
  }

  private addressOf(destination: Destination): Address {
    const { data } = this.scope;
    return { ...data, name: destination.name, settings: resolveSettings(destination, minionSources(data)) };
  }

  private async followAll(): Promise<void> {
    await this.store.log.forgetEmptyStreams();
    const streams = new Set((await this.store.log.cursors()).map(({ stream }) => stream));
    for (const follower of [...this.followers.all]) {
      if (!streams.delete(follower.spec.stream)) this.followers.remove(follower);
    }
    for (const stream of streams) {
      const destination = destinationOf(stream);
      const deliver = async (entries: readonly Entry[]): Promise<Outcome> => this.deliver(destination, entries);
      await this.followers.add({ stream, key: FOLLOWER, name: destination.name, deliver });
    }
  }
}

function streamOf({ name, config, kwargs }: Destination): string {
  return pack(dict({ name, config, kwargs }), 'exact').toString('base64');
}

function destinationOf(stream: string): Destination {
  const fields = unpack(Buffer.from(stream, 'base64'), { dialect: 'exact' }) as Dict;
  const name = fields.get('name') as string;
  return { name, config: textAt(fields, 'config'), kwargs: dictAt(fields, 'kwargs') };
}
