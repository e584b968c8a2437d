import type { MasterCore } from '../core.ts';
import type { Cluster } from './cluster.ts';

/** Keeps every master's copy of grains, pillar and mine the same as the store's. */
export function shareRecords({ records }: MasterCore, cluster: Cluster): void {
  const { feed, membership } = cluster;
  records.sharing = {
    catchUp: () => feed.catchUp(),
    // The minion is answered only once its next request would see the change on any master.
    announce(id) {
      feed.send('record', id);
      return feed.outbox.written(membership.timeoutMs);
    },
  };
  feed.follow({
    restart: () => records.reload(),
    async prepare(_, messages) {
      const ids = new Set(messages.filter(({ kind }) => kind === 'record').map(({ body }) => body as string));
      if (ids.size > 0) await records.reload([...ids]);
    },
  });
}
