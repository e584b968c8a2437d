import { errorMessage } from '@brine/host';
import { takeKeyRotationRequest } from '@brine/store';
import { dict, numberAt, textAt, truthy } from '@brine/values';
import type { Keyring } from './auth/keyring.ts';
import type { Publisher } from './jobs/publisher.ts';
import type { MinionRecords } from './minion-records.ts';
import type { Surroundings } from './surroundings.ts';

/** Deletions that follow each other within this time share one rotation, unless something is published between them. */
const SETTLE_MS = 2000;

/** Follows changes to the key folders: shuts removed minions out, and replaces the shared key. */
export class KeyUpkeep {
  private readonly scope: Surroundings;
  private readonly keyring: Keyring;
  private readonly records: MinionRecords;
  private readonly publisher: Publisher;
  private rotatedAt = performance.now();
  private sweepPlanned = false;
  private isRotationDue = false;
  private settling: NodeJS.Timeout | undefined;

  constructor(scope: Surroundings, keyring: Keyring, records: MinionRecords, publisher: Publisher) {
    this.scope = scope;
    this.keyring = keyring;
    this.records = records;
    this.publisher = publisher;
  }

  /** Cheap enough to call before every publication, so that none goes out under a key that a removed minion has. */
  catchUp(): void {
    const lifetimeMs = (numberAt(this.scope.opts, 'publish_session') || Number.POSITIVE_INFINITY) * 1000;
    const wasAsked = takeKeyRotationRequest(this.scope.opts) || this.isRotationDue;
    if (wasAsked || performance.now() - this.rotatedAt > lifetimeMs) this.rotate();
  }

  /** A key has been accepted, rejected or deleted. */
  noteChange(): void {
    this.sweepSoon();
    clearTimeout(this.settling);
    const settle = (): void => {
      try {
        this.catchUp();
      } catch (error) {
        this.scope.log.error(`Cannot replace the key that encrypts publications: ${errorMessage(error)}`);
      }
    };
    this.settling = setTimeout(settle, SETTLE_MS);
  }

  close(): void {
    clearTimeout(this.settling);
  }

  /** A minion has asked for its own key to be deleted. */
  revoke(id: string): void {
    this.keyring.folders.remove('accepted', id);
    this.isRotationDue = true;
    this.scope.bus.fire('salt/key', dict({ result: true, act: 'delete', id }));
  }

  /** Drops the sessions and data of removed minions. Many changes at once share one pass. */
  sweepSoon(): void {
    if (this.sweepPlanned) return;
    this.sweepPlanned = true;
    setImmediate(() => {
      this.sweepPlanned = false;
      this.sweep().catch((error) => this.scope.log.error(`Cannot forget removed minions: ${errorMessage(error)}`));
    });
  }

  private async sweep(): Promise<void> {
    const { sessions, accepted } = this.keyring;
    for (const id of sessions.ids()) if (!accepted.get(id)) sessions.end(id);
    await this.records.forgetRemoved(accepted);
  }

  private rotate(): void {
    const { opts, log, bus } = this.scope;
    this.keyring.rotateShared();
    [this.rotatedAt, this.isRotationDue] = [performance.now(), false];
    log.info('Replaced the key that encrypts publications');
    bus.fire('key', dict({ rotate_aes_key: true }));
    this.sweepSoon();
    if (!truthy(opts.get('ping_on_rotate'))) return;
    const ping = {
      fun: 'test.ping',
      arg: [],
      tgt: '*',
      jid: '',
      ret: '',
      tgt_type: 'glob',
      user: textAt(opts, 'user'),
    };
    this.publisher.publish(dict(ping)).catch((error) => log.error(`Cannot ping the fleet: ${errorMessage(error)}`));
  }
}
