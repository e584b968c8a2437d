import { openStore } from '@brine/store';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Fleet } from '../support/fleet.ts';

let fleet: Fleet;

beforeAll(async () => {
  fleet = await Fleet.create();
  fleet.write('pillar/top.sls', "base: {'*': [common, host]}");
  fleet.write('pillar/common.sls', 'db:\n  user: shared\nhosts: {m2: {role: db}}\nowner: alice');
  fleet.write('pillar/host.sls', 'db:\n  user: {{ grains.id }}\nhosts: null');
  fleet.write('states/pair.sls', 'second:\n  test.nop: [require: [first]]\nfirst: test.nop\n');
  await fleet.startMaster();
  await fleet.join('m1', 'brine', { secret_pillar: ['owner'] });
});
afterAll(() => fleet?.close());

it('tells a minion where its pillar comes from, and only the master what was overridden', async () => {
  const winner = { key: 'db:user', value: 'm1', set_by: { file: 'host.sls', line: 2 } };
  expect((await fleet.salt(['m1', 'pillar.explain', 'db', 'unmask=True'])).m1).toEqual({
    values: [{ ...winner, overrode: [{ file: 'common.sls', line: 2 }] }],
  });
  expect((await fleet.run('salt-run', ['pillar.explain', 'db:user', 'm1'])).stdout).toBe(
    "db:user = 'm1'\n  set by      host.sls:2\n  overrode    common.sls:2 = 'shared'\n",
  );
  expect((await fleet.run('salt', ['m1', 'pillar.explain', 'db'])).stdout).toMatch(/^m1:\n {4}db:user = 'm1'\n/);
  expect(await fleet.runner(['cache.pillar', 'm1'])).toEqual({
    m1: { db: { user: 'm1' }, hosts: null, owner: 'alice' },
  });
});

it("keeps from a minion the keys within what was removed, and masks by the minion's secret_pillar", async () => {
  const explain = async (key: string) => (await fleet.salt(['m1', 'pillar.explain', key])).m1.values;
  expect(await explain('hosts:m2')).toEqual([
    { key: 'hosts:m2', removed_by: { file: 'host.sls', line: 3 }, overrode: [{ file: 'common.sls', line: 3 }] },
  ]);
  expect(await explain('owner')).toMatchObject([{ value: '**********' }]);
});

it("stores a run's requisites, and shows them nowhere that Salt would not", async () => {
  await fleet.salt(['m1', 'state.apply', 'pair']);
  const event = await fleet.event(/\/ret\/m1$/, (data) => data.get('fun') === 'state.apply');
  const jid = event.get('jid') as string;
  const store = await openStore(fleet.masterOptions());
  const [stored] = await store.returns(jid).finally(() => store.close());
  expect(stored.result.get('requisites')).toEqual([[0, 1, 'require']]);
  expect(event.has('requisites')).toBe(false);
  expect(Object.keys((await fleet.runner(['jobs.list_job', jid])).Result.m1)).not.toContain('requisites');
});
