import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type Counters, UserError, writeFileAtomic } from '@brine/host';
import {
  idsInFolders,
  isValidMinionId,
  KEY_STATES,
  type KeyStore,
  type KeyTable,
  keysOf,
  type MinionKeys,
} from '@brine/store';
import { Batches } from './batches.ts';
import { isMirrorOf, markAsMirror } from './mirror-marker.ts';

const PAGE_IDS = 1000;

/** Keeps a master's key folders a copy of the cluster's keys, so that all that reads keys works as on a single master. */
export class KeyMirror {
  private readonly table: KeyTable;
  private readonly folders: KeyStore;
  /** One at a time, so that an older reading never overwrites a newer one. */
  private readonly reads: Batches<string, Map<string, MinionKeys>>;

  constructor(counters: Counters, table: KeyTable, folders: KeyStore) {
    this.table = table;
    this.folders = folders;
    this.reads = new Batches(counters, async (ids) => {
      const stored = await table.of(ids);
      for (const id of new Set(ids)) this.copy(id, stored.get(id) ?? {});
      return stored;
    });
  }

  /** Brings one id's files up to date, and gives its keys. */
  async refresh(id: string): Promise<MinionKeys> {
    return (await this.reads.add(id)).get(id) ?? {};
  }

  async refreshMany(ids: readonly string[]): Promise<void> {
    for (let start = 0; start < ids.length; start += PAGE_IDS) {
      await Promise.all(ids.slice(start, start + PAGE_IDS).map((id) => this.reads.add(id)));
    }
  }

  /** Throws rather than remove a key that has never been this cluster's. */
  async refreshAll(clusterUuid: string): Promise<void> {
    const local = idsInFolders(this.folders);
    if (!isMirrorOf(this.folders, clusterUuid)) {
      await this.requireKnown(local);
      markAsMirror(this.folders, clusterUuid);
    }
    await this.refreshMany([...new Set([...local, ...(await this.table.ids())])]);
  }

  private async requireKnown(ids: readonly string[]): Promise<void> {
    const strange: string[] = [];
    for (let start = 0; start < ids.length; start += PAGE_IDS) {
      const page = ids.slice(start, start + PAGE_IDS);
      const stored = await this.table.of(page);
      strange.push(...page.filter((id) => !isDeepStrictEqual(stored.get(id), keysOf(this.folders, id))));
    }
    if (strange.length === 0) return;
    const some = `${strange.slice(0, 3).join(', ')}${strange.length > 3 ? ` and ${strange.length - 3} more` : ''}`;
    throw new UserError(
      `${this.folders.pkiDir} has minion keys that the cluster lacks, or has in another state: ${some}. ` +
        'To bring them in, run `salt-run store.move_to_cluster`. To do without them, move its minions* folders away.',
    );
  }

  /** No file is flushed to disk: each start compares them all with the database. */
  private copy(id: string, keys: MinionKeys): void {
    if (!isValidMinionId(id)) return;
    for (const state of KEY_STATES) {
      const [pem, path] = [keys[state], this.folders.path(state, id)];
      if (pem === this.folders.read(state, id)) continue;
      if (pem === undefined) this.folders.remove(state, id);
      else {
        mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
        writeFileAtomic(path, pem, { mode: 0o644, durable: false });
      }
    }
  }
}
