import { setTimeout as delay } from 'node:timers/promises';
import type { Counters } from '@brine/host';
import type { RequestTable } from '@brine/store';
import { pack, unpack, type Value } from '@brine/values';
import { Batches } from './batches.ts';
import type { Feed } from './feed.ts';
import type { ClusterSecrets } from './secrets.ts';

const FIRST_PAUSE_MS = 20;
const RETRY_MS = 500;
const SETTLE_TRIES = 240;

/** Lets a minion's request take effect on one master only, however many it is sent to. */
export class RequestRegister {
  private readonly feed: Feed;
  private readonly secrets: ClusterSecrets;
  private readonly deadAfterMs: number;
  private readonly takes: Batches<string, Map<string, Buffer | undefined>>;
  private readonly settlements: Batches<[string, Buffer | null], void>;
  /** The last in line on this master, by subject. */
  private readonly turns = new Map<string, Promise<Value>>();

  constructor(counters: Counters, table: RequestTable, feed: Feed, secrets: ClusterSecrets, deadAfterMs: number) {
    this.feed = feed;
    this.secrets = secrets;
    this.deadAfterMs = deadAfterMs;
    // The effect must also see what the minion's earlier requests have done elsewhere.
    this.takes = new Batches(counters, async (keys) => {
      await feed.catchUp();
      return table.take(keys, feed.run, deadAfterMs);
    });
    this.settlements = new Batches(counters, (answers) => table.settle(new Map(answers), feed.run));
  }

  /** A repeat gets the first answer. It has an effect only if the first try failed, or its master died over it. */
  async once(id: string, nonce: string, effect: () => Promise<Value>): Promise<Value> {
    const key = `${nonce} ${id}`;
    const answer = await this.take(key);
    return answer ? unpack(this.secrets.open(answer), { dialect: 'exact' }) : this.perform(key, effect);
  }

  /** Effects with one `subject` take turns throughout the cluster, and each sees what the last has done. */
  inTurn(subject: string, effect: () => Promise<Value>): Promise<Value> {
    const run = async (): Promise<Value> => {
      try {
        await this.take(subject);
        await this.feed.catchUp();
        return await effect();
      } finally {
        await this.settle(subject, null);
        if (this.turns.get(subject) === turn) this.turns.delete(subject);
      }
    };
    const turn: Promise<Value> = Promise.resolve(this.turns.get(subject)).then(run, run);
    this.turns.set(subject, turn);
    return turn;
  }

  /** Waits while another master has the key. Gives its answer, or undefined once the key is this master's. */
  private async take(key: string): Promise<Buffer | undefined> {
    const giveUp = performance.now() + this.deadAfterMs + 2 * RETRY_MS;
    for (let pauseMs = FIRST_PAUSE_MS; performance.now() < giveUp; pauseMs = Math.min(2 * pauseMs, RETRY_MS)) {
      const others = await this.takes.add(key);
      if (!others.has(key) || others.get(key)) return others.get(key);
      await delay(pauseMs, undefined, { ref: false });
    }
    throw new Error('another master is still at work on it');
  }

  private async perform(key: string, effect: () => Promise<Value>): Promise<Value> {
    let sealed: Buffer | null = null;
    try {
      const answer = await effect();
      sealed = this.secrets.seal(pack(answer, 'exact'));
      return answer;
    } finally {
      void this.settle(key, sealed);
    }
  }

  /** Resolves after the first try. Others follow, if the database is away. */
  private async settle(key: string, answer: Buffer | null, triesLeft = SETTLE_TRIES): Promise<void> {
    try {
      await this.settlements.add([key, answer]);
    } catch {
      if (triesLeft > 0) setTimeout(() => this.settle(key, answer, triesLeft - 1), RETRY_MS).unref();
    }
  }
}
