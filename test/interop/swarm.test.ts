import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { acceptSwarm, Swarm, swarmText } from '../../scripts/swarm/swarm.ts';
import { Fleet } from '../support/fleet.ts';

test('the swarm drives a Salt 3008 master', async () => {
  const fleet = await Fleet.create();
  onTestFinished(() => fleet.close());
  fleet.write('pillar/top.sls', "base: {'*': [own]}");
  fleet.write('pillar/own.sls', 'me: {{ grains.id }}');
  const ids = acceptSwarm(join(fleet.masterDir, 'pki'), { count: 8 });
  await fleet.startMaster('3008');
  const swarm = new Swarm({ masters: [`127.0.0.1:${fleet.retPort}`], count: ids.length });
  onTestFinished(() => swarm.stop());
  await swarm.allReady();
  for (const id of ids) await fleet.event(`salt/minion/${id}/start`);

  const each = (value: (id: string) => unknown) => Object.fromEntries(ids.map((id) => [id, value(id)]));
  expect(await fleet.salt(['-t', '30', '*', 'pillar.items'], '3008')).toEqual(each((me) => ({ me })));
  expect(await fleet.salt(['-t', '30', '*', 'swarm.text', '5000'])).toEqual(each((id) => swarmText(id, 5000)));
});
