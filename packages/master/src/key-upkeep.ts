import { errorMessage } from '@brine/host';
import { type KeyStore, takeKeyRotationRequest } from '@brine/store';
import { dict, numberAt, textAt, truthy } from '@brine/values';
import type { MasterCore } from './core.ts';

/** Deletions that follow each other within this time share one rotation, unless something is published between them. */
const SETTLE_MS = 2000;

/** Follows changes to the key folders: shuts removed minions out, and replaces the shared key. */
export class KeyUpkeep {
  private readonly core: MasterCore;
  private sweepPlanned = false;
  private isRotationDue = false;
  private settling: NodeJS.Timeout | undefined;

  constructor(core: MasterCore) {
    this.core = core;
    if (core.cluster) core.cluster.keys.onRotated = () => this.announceRotation();
  }

  /** Cheap enough to call before every publication, so that none goes out under a key that a removed minion has. */
  catchUp(): void {
    const lifetimeMs = (numberAt(this.core.opts, 'publish_session') || Number.POSITIVE_INFINITY) * 1000;
    const wasAsked = takeKeyRotationRequest(this.core.opts) || this.isRotationDue;
    if (wasAsked || performance.now() - this.core.keyring.rotatedAt > lifetimeMs) this.rotate();
  }

  /** A key has been accepted, rejected or deleted. */
  noteChange(): void {
    this.sweepSoon();
    clearTimeout(this.settling);
    const settle = (): void => {
      try {
        this.catchUp();
      } catch (error) {
        this.core.log.error(`Cannot replace the key that encrypts publications: ${errorMessage(error)}`);
      }
    };
    this.settling = setTimeout(settle, SETTLE_MS);
  }

  close(): void {
    clearTimeout(this.settling);
  }

  /** A minion has asked for its own key to be deleted. */
  async revoke(id: string): Promise<void> {
    const { cluster, keyring, opts } = this.core;
    const remove = (keys: KeyStore): void => keys.remove('accepted', id);
    if (cluster) await cluster.keys.change(id, remove);
    else remove(keyring.folders);
    // A cluster's database has seen to it.
    this.isRotationDue ||= !cluster || !truthy(opts.get('rotate_aes_key'));
    this.core.bus.fire('salt/key', dict({ result: true, act: 'delete', id }));
  }

  /** Drops the sessions and data of removed minions. Many changes at once share one pass. */
  sweepSoon(): void {
    if (this.sweepPlanned) return;
    this.sweepPlanned = true;
    setImmediate(() => {
      this.sweepPlanned = false;
      this.sweep().catch((error) => this.core.log.error(`Cannot forget removed minions: ${errorMessage(error)}`));
    });
  }

  private async sweep(): Promise<void> {
    // Another master may have accepted a key, and stored its grains.
    if (this.core.cluster) await this.core.cluster.catchUp();
    const { sessions, accepted } = this.core.keyring;
    for (const id of sessions.ids()) if (!accepted.get(id)) sessions.end(id);
    await this.core.records.forgetRemoved(accepted);
  }

  private rotate(): void {
    const { cluster, keyring } = this.core;
    this.isRotationDue = false;
    if (cluster) {
      // Publications and sign-ins wait for it, and fail with it.
      cluster.keys.rotate().catch(() => (this.isRotationDue = true));
      return;
    }
    keyring.rotateShared();
    this.announceRotation();
  }

  private announceRotation(): void {
    const { opts, log, bus } = this.core;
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
    this.core.publisher
      .publish(dict(ping))
      .catch((error) => log.error(`Cannot ping the fleet: ${errorMessage(error)}`));
  }
}
