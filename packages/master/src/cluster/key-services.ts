import { changeKeys, type KeyAction, type KeyChanges, type KeyState } from '@brine/store';
import { type Dict, dict } from '@brine/values';
import type { MasterCore } from '../core.ts';
import type { Cluster } from './cluster.ts';

const AT_ONCE = 1000;

/** What `salt-key` and the wheel ask of their master, since in a cluster the key folders are only a copy. */
export function serveKeys({ opts, desk, bus }: MasterCore, cluster: Cluster): void {
  const { keys } = cluster;
  // The database replaces the key of publications along with the change.
  const withoutRotation = opts.copy().set('rotate_aes_key', false);
  const changeOne = async (action: KeyAction, state: KeyState, id: string): Promise<KeyChanges> => {
    const { changes, events } = await keys.change(id, (draft) => {
      const events: [string, Dict][] = [];
      const selection = new Map([[state, [id]]]);
      return {
        events,
        changes: changeKeys(draft, action, selection, withoutRotation, (...event) => events.push(event)),
      };
    });
    for (const event of events) bus.fire(...event);
    return changes;
  };
  desk.add('cluster.change_keys', async (request) => {
    const [action, selection] = request as [KeyAction, [KeyState, string[]][]];
    const all: KeyChanges[] = [];
    for (const [state, ids] of selection) {
      for (let start = 0; start < ids.length; start += AT_ONCE) {
        all.push(...(await Promise.all(ids.slice(start, start + AT_ONCE).map((id) => changeOne(action, state, id)))));
      }
    }
    return dict({ changed: all.flatMap(({ changed }) => changed), invalid: all.flatMap(({ invalid }) => invalid) });
  });
  desk.add('cluster.add_key', (request) => {
    const [id, pem] = request as [string, string];
    return keys.change(id, (draft) => {
      const isFree = (['accepted', 'pending', 'rejected'] as const).every((state) => !draft.read(state, id));
      if (isFree) draft.write('accepted', id, pem);
      return isFree;
    });
  });
  desk.add('cluster.catch_up', () => cluster.catchUp().then(() => null));
}
