import { setTimeout as delay } from 'node:timers/promises';
import type { Counters } from '@brine/host';
import type { RequestTable } from '@brine/store';
import { pack, unpack, type Value } from '@brine/values';
import { Batches } from './batches.ts';
import type { Feed } from './feed.ts';
import type { ClusterSecrets } from './secrets.ts';

const RETRY_MS = 500;
const SETTLE_TRIES = 240;

/** Lets a minion's request take effect on one master only, however many it is sent to. */
export class RequestRegister {
  private readonly secrets: ClusterSecrets;
  private readonly deadAfterMs: number;
  private readonly takes: Batches<string, Map<string, Buffer | undefined>>;
  private readonly settlements: Batches<[string, Buffer | null], void>;

  constructor(counters: Counters, table: RequestTable, feed: Feed, secrets: ClusterSecrets, deadAfterMs: number) {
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
    const giveUp = performance.now() + this.deadAfterMs + 2 * RETRY_MS;
    while (performance.now() < giveUp) {
      const others = await this.takes.add(key);
      if (!others.has(key)) return this.perform(key, effect);
      const answer = others.get(key);
      if (answer) return unpack(this.secrets.open(answer), { dialect: 'exact' });
      await delay(RETRY_MS, undefined, { ref: false });
    }
    throw new Error(`another master is still at work on this request of ${id}`);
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

  private async settle(key: string, answer: Buffer | null): Promise<void> {
    for (let tries = 0; tries < SETTLE_TRIES; tries++) {
      try {
        return await this.settlements.add([key, answer]);
      } catch {
        await delay(RETRY_MS, undefined, { ref: false });
      }
    }
  }
}
