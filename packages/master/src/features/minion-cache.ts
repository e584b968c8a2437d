import { Dict } from '@brine/values';
import type { Feature } from '../core.ts';

/** Lets the console search, and the `cache` runners drop, what the master knows of minions, which it holds in memory too. */
export const minionCache: Feature = ({ desk, records, keyring, publisher }) => {
  desk.add('minions.match', (target) => publisher.audience(target as Dict).minions);
  desk.add(
    'minions.grains',
    (ids) => new Dict((ids as string[]).map((id) => [id, records.facts(id)?.grains ?? new Dict()])),
  );
  desk.add('minions.forget', async (request) => {
    const [ids, kind] = request as [string[], 'grains' | 'pillar' | 'mine'];
    const changes = { [kind]: undefined };
    await Promise.all(
      ids.map((id) => {
        const key = keyring.accepted.get(id);
        return key && records.update(id, key, changes);
      }),
    );
    return null;
  });
};
