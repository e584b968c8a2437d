import { setTimeout as delay } from 'node:timers/promises';
import { errorMessage, UserError } from '@brine/host';
import { StoreUnavailable } from '@brine/store';
import type { PublishServer } from '@brine/transport';
import type { Surroundings } from '../surroundings.ts';
import { HEARTBEAT_MS } from './membership.ts';

const RETRY_MS = 250;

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
  private lastFailure: string | undefined;
  private deadline: NodeJS.Timeout | undefined;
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
        if (this.isStopped) return;
        [this.lastFailure, this.beatAt] = [undefined, startedAt];
        // Counted from the start of the beat, so that it sheds before the others take it for dead.
        const leftMs = startedAt + this.timeoutMs - performance.now();
        if (leftMs > 0 && this.fault) await this.reopen(onBack);
        if (leftMs > 0) this.shedAfter(leftMs);
      } catch (error) {
        this.lastFailure = errorMessage(error);
        if (this.fault) this.complain();
      }
      if (!this.isStopped) this.nextBeat = setTimeout(loop, this.lastFailure ? RETRY_MS : HEARTBEAT_MS);
    };
    await beat();
    await this.server.listen();
    this.shedAfter(this.timeoutMs);
    void loop();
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
    clearTimeout(this.deadline);
    clearTimeout(this.nextBeat);
  }

  private shedAfter(ms: number): void {
    clearTimeout(this.deadline);
    if (this.isStopped) return;
    this.deadline = setTimeout(() => {
      this.scope.counters.add('cluster_minions_shed');
      this.server.close();
      this.complain();
    }, ms);
  }

  private complain(): void {
    const fault = this.lastFailure ?? `No heartbeat has reached the database for ${this.timeoutMs / 1000} seconds`;
    if (fault !== this.fault) this.scope.log.error(`This master is out of the cluster, and takes no minions. ${fault}`);
    this.fault = fault;
  }

  private async reopen(onBack: () => void): Promise<void> {
    await this.server.listen();
    this.fault = undefined;
    this.scope.log.warning('This master is back in the cluster, and takes minions again');
    onBack();
  }
}
