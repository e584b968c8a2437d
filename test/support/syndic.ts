import { cpSync } from 'node:fs';
import { join } from 'node:path';
import type { Fields } from '@brine/values';
import type { Flavour, Fleet } from './fleet.ts';

/** Makes `lower`'s host the syndic `id` of `upper`. Its master must start after this. */
export function configureSyndic(lower: Fleet, upper: Fleet, id: string, master: Fields = {}, minion: Fields = {}) {
  lower.configureMaster({
    auto_accept: true,
    syndic_master: '127.0.0.1',
    syndic_master_port: upper.retPort,
    ...master,
  });
  // Salt's syndic would otherwise take the publish port from its own master's file.
  cpSync(
    join(lower.configureMinion(id, { publish_port: upper.publishPort, ...minion }), 'minion'),
    join(lower.masterDir, 'minion'),
  );
}

/** Resolves once `upper` has heard of its start. */
export async function startSyndic(lower: Fleet, upper: Fleet, id: string, flavour: Flavour = 'brine') {
  const since = upper.events.length;
  const syndic = lower.start(flavour, 'salt-syndic', ['-c', lower.masterDir]);
  await upper.event(`salt/syndic/${id}/start`, undefined, since).catch((error) => {
    throw new Error(`${error}\n${syndic.stderr}`);
  });
  return syndic;
}
