import { setTimeout as delay } from 'node:timers/promises';
import { errorMessage, UserError } from '@brine/host';
import { StoreUnavailable } from '@brine/store';
import type { PublishServer } from '@brine/transport';
import type { Surroundings } from '../surroundings.ts';
import { HEARTBEAT_MS } from './membership.ts';

const RETRY_MS = 250;
/** After a stall of this host, the first heartbeats may fail on connections that the database has given up. */
const LEAST_FAILING_MS = 2000;

/**
 * Keeps the publish port open only while heartbeats reach the database. Closing it sends minions, and a load balancer,
 * to another master. The request port stays open, so that commands are told what is wrong.
 */
export class Lifeline {
  /** Why the minions have been shed. */
  fault: string | undefined;
  private readonly scope: Pick<Surroundings, 'log' | 'counters'>;
  private readonly server: Pick<PublishServer, 'close' | 'listen'>;
  private readonly timeoutMs: number;
  private failingSince: number | undefined;
  private nextBeat: NodeJS.Timeout | undefined;
  /** When the latest heartbeat that succeeded began. */
  private beatAt = 0;
  private isStopped = false;

  constructor(scope: Lifeline['scope'], server: Lifeline['server'], timeoutMs: number) {
    [this.scope, this.server, this.timeoutMs] = [scope, server, timeoutMs];
  }

  /** Opens the port after a first heartbeat. */
  async start(beat: () => Promise<void>, onBack: () => void): Promise<void> {
    const loop = async (): Promise<void> => {
      const startedAt = performance.now();
      try {
        await beat();
        if (this.fault && !this.isStopped) await this.reopen(onBack);
        [this.failingSince, this.beatAt] = [undefined, startedAt];
      } catch (error) {
        if (!this.isStopped) this.noteFailure(errorMessage(error));
      }
      if (!this.isStopped) this.nextBeat = setTimeout(loop, this.failingSince ? RETRY_MS : HEARTBEAT_MS);
    };
    this.beatAt = performance.now();
    await beat();
    await this.server.listen();
    this.nextBeat = setTimeout(loop, HEARTBEAT_MS);
  }

  requireServing(): void {
    if (this.fault) throw new UserError(`This master is out of the cluster. ${this.fault}`);
  }

  /**
   * Holds a minion's request through a short absence of the database, and tries it again after the next heartbeat.
   * Salt's minions give up on a result that is refused.
   */
  async patiently<T>(serve: () => Promise<T>): Promise<T> {
    const giveUp = performance.now() + this.timeoutMs;
    for (;;) {
      this.requireServing();
      try {
        return await serve();
      } catch (error) {
        if (!(error instanceof StoreUnavailable)) throw error;
        const failedAt = performance.now();
        while (this.beatAt < failedAt && !this.fault) {
          if (this.isStopped || performance.now() > giveUp) throw error;
          await delay(RETRY_MS, undefined, { ref: false });
        }
      }
    }
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.nextBeat);
  }

  /** Only failures count. A master that is merely late would, by shedding, make the others late too. */
  private noteFailure(reason: string): void {
    const { counters, log } = this.scope;
    const now = performance.now();
    this.failingSince ??= now;
    const isDue = now - this.beatAt >= this.timeoutMs && now - this.failingSince >= LEAST_FAILING_MS;
    if (reason === this.fault || !(isDue || this.fault)) return;
    if (!this.fault) {
      counters.add('cluster_minions_shed');
      this.server.close();
    }
    this.fault = reason;
    log.error(`This master is out of the cluster, and takes no minions. ${reason}`);
  }

  private async reopen(onBack: () => void): Promise<void> {
    await this.server.listen();
    this.fault = undefined;
    this.scope.log.warning('This master is back in the cluster, and takes minions again');
    onBack();
  }
}
