import { randomUUID } from 'node:crypto';
import { type ClusterTables, KeyDraft, type KeyEdit, type KeyStore } from '@brine/store';
import { truthy } from '@brine/values';
import type { Keyring } from '../auth/keyring.ts';
import type { Surroundings } from '../surroundings.ts';
import { Batches } from './batches.ts';
import type { Feed } from './feed.ts';
import { KeyMirror } from './key-mirror.ts';
import type { ClusterSecrets } from './secrets.ts';

const MAX_TRIES = 10;

/** Minions' keys and the key of publications, as the whole cluster has them. */
export class ClusterKeys {
  /** The key of publications has been replaced at this master's request. */
  onRotated = (): void => {};
  private readonly tables: ClusterTables;
  private readonly feed: Feed;
  private readonly keyring: Keyring;
  private readonly secrets: ClusterSecrets;
  private readonly mirror: KeyMirror;
  private readonly edits: Batches<KeyEdit, Set<KeyEdit>>;
  private salt = '';
  /** Begins every salt that this master proposes. */
  private readonly saltPrefix = randomUUID();
  private rotation: Promise<void> | undefined;

  constructor(scope: Surroundings, tables: ClusterTables, feed: Feed, keyring: Keyring, secrets: ClusterSecrets) {
    this.tables = tables;
    this.feed = feed;
    this.keyring = keyring;
    this.secrets = secrets;
    this.mirror = new KeyMirror(scope.counters, tables.keys, keyring.folders);
    this.edits = new Batches(scope.counters, async (edits) => {
      // Of two edits to one id, the second would be taken for made.
      const distinct = [...new Map(edits.toReversed().map((edit) => [edit.id, edit])).values()];
      const made = await tables.keys.edit(
        distinct,
        truthy(scope.opts.get('rotate_aes_key')) ? this.newSalt() : undefined,
      );
      await feed.catchUp();
      return new Set(distinct.filter(({ id }) => made.has(id)));
    });
    feed.follow({
      restart: async ({ uuid, keySalt, keyAgeMs }) => {
        await this.mirror.refreshAll(uuid);
        this.adopt(keySalt, keyAgeMs);
      },
      prepare: (rows) => this.mirror.refreshMany(rows.flatMap(({ keyIds }) => keyIds ?? [])),
      onRow: ({ keySalt }) => keySalt !== null && this.adopt(keySalt, 0),
    });
  }

  /**
   * Lets `decide` read and change one id's keys, as if nobody else could. It is called again if another master has
   * changed them meanwhile. When this resolves, the change is committed and this master's folders show it.
   */
  async change<T>(id: string, decide: (keys: KeyStore) => T): Promise<T> {
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const draft = new KeyDraft(this.keyring.folders.pkiDir, id, await this.mirror.refresh(id));
      const outcome = decide(draft);
      const { edit } = draft;
      if (!edit || (await this.edits.add(edit)).has(edit)) return outcome;
    }
    throw new Error(`The keys of ${id} keep changing`);
  }

  /** Replaces the key of publications, unless another master has just done so. */
  rotate(): Promise<void> {
    this.rotation ??= this.tables.feed
      .rotate(this.salt, this.newSalt())
      .then(() => this.feed.catchUp())
      .finally(() => {
        this.rotation = undefined;
      });
    return this.rotation;
  }

  /** Resolves once no rotation is under way, and rejects if it fails. */
  async rotated(): Promise<void> {
    await this.rotation;
  }

  private newSalt(): string {
    return `${this.saltPrefix} ${randomUUID()}`;
  }

  private adopt(salt: string, ageMs: number): void {
    if (salt === this.salt) return;
    this.salt = salt;
    this.keyring.rotateShared(this.secrets.publishCipher(salt), ageMs);
    if (salt.startsWith(this.saltPrefix)) queueMicrotask(this.onRotated);
  }
}
