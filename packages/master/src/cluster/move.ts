import { existsSync } from 'node:fs';
import { HEALTH_DOCUMENTS } from '@brine/runner';
import { moveToCluster, openClusterTables, type Postgres, storePath } from '@brine/store';
import { type Dict, dict, textAt } from '@brine/values';
import { Keyring } from '../auth/keyring.ts';
import { ownAlertsKind } from '../health/alerts.ts';
import { isAboutFleet } from '../health/checks.ts';
import { requireMasterKey } from './cluster.ts';
import { isMirrorOf } from './mirror-marker.ts';

/** `store.move_to_cluster`, on a master that is stopped. */
export async function moveMaster(opts: Dict, postgres: Postgres): Promise<Dict> {
  const [keyring, masterId, path] = [new Keyring(opts), textAt(opts, 'id') ?? '', storePath(opts)];
  const tables = await openClusterTables(postgres);
  await requireMasterKey({ opts }, tables, keyring);
  const { uuid } = await tables.feed.head();
  const { movedAt, added, kept } = await moveToCluster(postgres, {
    path,
    masterId,
    // A copy that has aged would bring deleted keys back.
    keys: isMirrorOf(keyring.folders, uuid) ? undefined : keyring.folders,
    place(kind, key) {
      if (kind === HEALTH_DOCUMENTS.series) return [kind, masterId];
      const isOwnAlert = kind === HEALTH_DOCUMENTS.alerts && !isAboutFleet(key.split('/')[0] ?? '');
      return [isOwnAlert ? ownAlertsKind(opts) : kind, key];
    },
  });
  const comment =
    movedAt === undefined
      ? 'Moved and verified. Start the master.'
      : `This store was moved at ${new Date(movedAt).toISOString()}, and is not moved again.`;
  return dict({ comment, from: existsSync(path) ? path : null, to: postgres.name, added, already_there: kept });
}
