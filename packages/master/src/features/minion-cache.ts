import type { Feature } from '../core.ts';

/** Lets the `cache` runners drop what the master knows of minions, which it holds in memory too. */
export const minionCache: Feature = ({ desk, records, keyring }) => {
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
