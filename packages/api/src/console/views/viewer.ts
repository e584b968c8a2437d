import { textAt } from '@brine/values';
import { mayWatchEvents } from '../../event-stream.ts';
import type { Permission, Viewer } from '../shapes.ts';
import type { Asked } from '../view.ts';

/** Lets the pages leave out what would be refused. */
export function viewer(asked: Asked): Viewer {
  const { api, session } = asked;
  const granted: Record<Permission, boolean> = {
    overview: asked.may('runner', 'health.overview'),
    minions: asked.may('runner', 'health.minions'),
    check: asked.may('runner', 'state.check'),
    drift: asked.may('runner', 'drift.report'),
    keys: asked.may('wheel', 'key.list_all') && asked.may('wheel', 'key.finger'),
    accept: asked.may('wheel', 'key.accept_dict'),
    reject: asked.may('wheel', 'key.reject_dict'),
    delete: asked.may('wheel', 'key.delete_dict'),
    jobs: true,
    events: mayWatchEvents(api, session),
    run: asked.isEnabled('local_async') && session.acl.allowsSomeJob,
  };
  const may = (Object.keys(granted) as Permission[]).filter((name) => granted[name]);
  return { user: session.name, master: (textAt(api.opts, 'id') ?? '').replace(/_master$/, ''), may };
}
