import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readTextIfExists } from '@brine/host';
import { toJavaScript } from '@brine/values';
import { afterAll, expect, it } from 'vitest';
import { type Flavour, Fleet } from '../support/fleet.ts';
import { ROOT } from '../support/paths.ts';
import { waitFor } from '../support/wait.ts';

const TREE = join(ROOT, 'fixtures/extensions/tree');
const fleets: Fleet[] = [];
afterAll(() => Promise.all(fleets.map((fleet) => fleet.close())));

/** Uses the kinds of extension that need daemons, and gives what each one did. */
async function observe(flavour: Flavour) {
  const fleet = await Fleet.create();
  fleets.push(fleet);
  const [events, returns] = [join(fleet.root, 'events.jsonl'), join(fleet.root, 'returns.jsonl')];
  fleet.configureMaster({
    auto_accept: true,
    module_dirs: [TREE],
    ext_pillar: [{ inventory: { zone: 'north' } }],
    engines: [{ answerer: { suffix: '!' } }],
    event_return: 'ledger',
    event_return_whitelist: ['question'],
    'ledger.path': events,
  });
  // What the openssh formula's `#!py` pillar does.
  fleet.write('master/roster', 'web: {port: 22}');
  fleet.write('pillar/top.sls', "base: {'*': [hosts]}");
  const roster = "__salt__.slsutil.renderer(__opts__['config_dir'] + '/roster')";
  fleet.write('pillar/hosts.sls', `#!py\ndef run():\n    return {'hosts': ${roster}}`);
  // The minion starts as one does that has synced before.
  for (const kind of ['modules', 'grains', 'returners', 'beacons', 'engines'])
    cpSync(join(TREE, `_${kind}`), join(fleet.root, 'm1/cache/extmods', kind), { recursive: true });
  await fleet.startMaster(flavour);
  await fleet.join('m1', flavour, {
    extension_modules: '/cache/extmods',
    engines: [{ other: { engine_module: 'answerer', suffix: '?' } }],
    beacons: { counter: [{ until: 2 }] },
    ledger: { path: returns },
    site: { row: 4, kept_back: true },
    pass_to_ext_pillars: ['site:row', 'absent'],
  });
  // Brine's commands start sooner, and speak to either master.
  const call = async (...args: string[]) => (await fleet.salt(['-t', '60', 'm1', ...args])).m1;
  const firstLine = async (path: string) => {
    await waitFor(path, () => readTextIfExists(path)?.includes('\n'));
    return JSON.parse(readFileSync(path, 'utf8').split('\n')[0] as string);
  };
  const answer = async (where: string, ...ask: string[]) => {
    const find = () => fleet.events.find(({ tag }) => tag === `answer/${where}`)?.data;
    // An engine may not be listening yet.
    return toJavaScript(await waitFor(`the ${where}'s engine`, async () => find() ?? call(...ask).then(find), 90));
  };
  const [onMaster, onMinion] = [
    await answer('master', 'event.send', 'question', 'words=up'),
    await answer('minion', 'event.fire', '{words: down}', 'question'),
  ];
  await call('job.divide', '4', '--return', 'ledger', '--return_kwargs', '{note: hi}');
  const { _stamp, ...beacon } = toJavaScript(await fleet.event('salt/beacon/m1/counter/reached'));
  return {
    pillar: await call('pillar.get', 'place', 'unmask=True'),
    hosts: await call('pillar.get', 'hosts', 'unmask=True'),
    passed: await call('pillar.get', 'passed', 'unmask=True'),
    publication: await call('job.publication'),
    exception: (await call('job.divide', '0')).replace(/(^ {2}.*\n)+/m, ''),
    runner: await fleet.runner(['census.count', 'm1', 'label=racks'], flavour),
    returned: await firstLine(returns),
    eventReturned: await firstLine(events),
    engines: [onMaster.words, onMaster.double, onMinion.data.words],
    beacon,
    badBeacon: await call('beacons.add', 'counter2', '[{beacon_module: counter}]'),
  };
}

it('gives the same results as Salt from runners, returners, pillar, beacons and engines', async () => {
  const [ours, salts] = await Promise.all([observe('brine'), observe('3008')]);
  expect(salts).toMatchObject({
    pillar: 'm1 in r7 of north',
    hosts: { web: { port: 22 } },
    passed: { site: { row: 4 } },
    runner: { racks: { m1: 'r7' }, async: 'later', client: 8 },
    returned: { return: 0.25, note: 'hi' },
    engines: ['up!', 6, 'down?'],
  });
  expect(ours).toEqual(salts);
});
