import type { Fleet } from './fleet.ts';

export const HOSTILE_ID = 'evil;$(id)';

/** Keys and a tree, for which no daemon has to run. */
export function prepareCompletion(fleet: Fleet) {
  for (const id of ['web1', 'web2', 'db1', '*', '--async', HOSTILE_ID]) fleet.write(`master/pki/minions/${id}`, '');
  fleet.write('master/pki/minions_pre/new1', '');
  for (const path of ['top', 'nginx/init', 'nginx/config', 'ntp']) fleet.write(`states/${path}.sls`, '');
  fleet.write('states/_modules/mine_too.py', 'def _hidden():\n    pass\n\ndef dig(depth):\n    pass\n');
}
