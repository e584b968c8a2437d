import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Dict, dumpJson } from '@brine/values';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { type Call, callAll } from '../support/calls.ts';
import { type Flavour, Fleet } from '../support/fleet.ts';
import { waitFor } from '../support/wait.ts';

// Each minion's id is `m-` and its flavour.
const SIDES = [
  { master: 'brine', ids: ['m-3006', 'm-3008', 'm-brine'] },
  { master: '3008', ids: ['m-brine'] },
] as { master: Flavour; ids: string[]; fleet: Fleet }[];
const [ours, salts] = SIDES;

const each = (ids: string[], value: (id: string) => unknown) => Object.fromEntries(ids.map((id) => [id, value(id)]));
const VARYING = /^(_stamp|ts|tok|jid|pid|id|tgt|_TS|_TT)$/;
const plain = (data: Dict) =>
  JSON.parse(dumpJson(data), (key, value) => (key === 'tok' ? undefined : VARYING.test(key) ? 'varies' : value));

const PILLAR = `
mine_functions:
  private: [{mine_function: test.echo}, secret, {allow_tgt: 'G@id:m-3008'}, {allow_tgt_type: compound}]
  unlisted: [{mine_function: test.ping}]
schedule:
  hello: {function: test.arg_clean, args: [1], kwargs: {two: 2}, days: 1, run_on_start: true, metadata: {why: test}}
`;

beforeAll(() =>
  Promise.all(
    SIDES.map(async (side) => {
      const fleet = await Fleet.create({
        mine_get: { 'm-.*|boss_master': ['who', 'priv', 'sent'] },
        peer: { 'm-.*': ['test.arg_clean', { 'm-brine': ['test.echo'] }] },
        peer_run: { 'm-.*': ['test.arg'] },
      });
      side.fleet = fleet;
      fleet.write('pillar/top.sls', "base: {'*': [common]}");
      fleet.write('pillar/common.sls', PILLAR);
      await fleet.startMaster(side.master);
      const config = { mine_functions: { who: [{ mine_function: 'grains.get' }, 'id'] } };
      await Promise.all(side.ids.map((id) => fleet.join(id, id.slice(2) as Flavour, config)));
      await fleet.answering(side.ids);
    }),
  ),
);
afterAll(() => Promise.all(SIDES.map(({ fleet }) => fleet?.close())));

it.each(SIDES)('shares the mine, under the $master master', async ({ fleet, ids, master }) => {
  const everyone = each(ids, (id) => id);
  const filled = async () => Object.keys(await fleet.runner(['mine.get', '*', 'who'], master)).length === ids.length;
  await waitFor('the first update of the mine', filled);
  const calls: Call[] = [
    ['mine.get', ['*', 'who']],
    ['mine.get', ['id:m-brine', 'who,private,unlisted', 'grain']],
    ['mine.send', ['sent', 'a'], { mine_function: 'test.echo' }],
  ];
  const allowed = (id: string) => (id === 'm-3008' ? { private: { 'm-brine': 'secret' } } : {});
  expect(await callAll(fleet, ids, calls, master)).toEqual(
    each(ids, (id) => [everyone, { who: { 'm-brine': 'm-brine' }, ...allowed(id) }, true]),
  );
  await callAll(fleet, ids, [['mine.delete', ['who']]], master);
  const wrapped = { __data__: 'secret', __saltmine_acl__: 1, allow_tgt: 'G@id:m-3008', allow_tgt_type: 'compound' };
  await expect
    .poll(() => fleet.runner(['cache.mine', '*'], master), { timeout: 60_000 })
    .toEqual(each(ids, () => ({ private: wrapped, unlisted: true, sent: 'a' })));
});

it.each(SIDES)('lets peers publish, under the $master master', async ({ fleet, ids, master }) => {
  const last = ids.at(-2) ?? 'm-brine';
  const calls: Call[] = [
    ['publish.publish', [last, 'test.arg_clean', ['1', 'two=[2]']], { timeout: 60 }],
    ['publish.full_data', ['m-brine', 'test.echo', 'hi'], { timeout: 60 }],
    ['publish.publish', ['*', 'test.ping']],
    ['publish.runner', ['test.arg', ['1', 'two=2']]],
    ['publish.runner', ['test.sleep', '0']],
  ];
  expect(await callAll(fleet, ids, calls, master)).toEqual(
    each(ids, () => [
      { [last]: { args: [1], kwargs: { two: [2] } } },
      { 'm-brine': { ret: 'hi' } },
      {},
      { args: [1], kwargs: { two: 2 } },
      {},
    ]),
  );
});

it("returns a scheduled job as Salt's minion does, to either master", async () => {
  const returned = async ({ fleet }: typeof ours, id: string) =>
    plain(await fleet.event(new RegExp(`^salt/job/\\d{20}/ret/${id}$`), (data) => data.get('schedule') === 'hello'));
  const expected = await returned(ours, 'm-3008');
  expect(expected.return).toEqual({ args: [1], kwargs: { two: 2 } });
  expect(await returned(ours, 'm-brine')).toEqual(expected);
  expect(await returned(salts, 'm-brine')).toEqual(expected);
  expect((await returned(ours, 'm-3006')).return).toEqual(expected.return);
});

it("manages the schedule as Salt's minion does, and saves the same file", async () => {
  const [time, later] = ['2040-01-01T10:00:00', '2040-01-01T11:00:00'];
  const calls: Call[] = [
    ['schedule.add', ['a'], { function: 'test.echo', job_args: ['hi'], when: time }],
    ['schedule.add', ['b'], { function: 'test.ping', cron: '0 0 29 2 *', persist: false }],
    ['schedule.add', ['hello'], { function: 'test.ping' }],
    ['schedule.list'],
    ['schedule.list', [], { where: 'pillar', return_yaml: false }],
    ['schedule.disable_job', ['a']],
    ['schedule.is_enabled', ['a']],
    ['schedule.run_job', ['a']],
    ['schedule.enable_job', ['a']],
    ['schedule.enable_job', ['none']],
    ['schedule.skip_job', ['a', time]],
    ['schedule.postpone_job', ['a', time, later]],
    ['schedule.postpone_job', ['a', time, 'soon']],
    ['schedule.modify', ['b'], { cron: '1 0 29 2 *' }],
    ['schedule.delete', ['hello']],
    ['schedule.delete', ['none']],
    ['schedule.show_next_fire_time', ['none']],
    ['schedule.disable'],
    ['schedule.is_enabled'],
    ['schedule.enable'],
    ['schedule.purge'],
    ['schedule.save'],
  ];
  const results = await callAll(ours.fleet, ['m-3008', 'm-brine'], calls);
  expect(results['m-brine']).toHaveLength(calls.length);
  expect(results['m-brine']).toEqual(results['m-3008']);
  const saved = (id: string) => readFileSync(join(ours.fleet.root, id, 'minion.d/_schedule.conf'), 'utf8');
  // Salt also saves three keys that its scheduler adds as it works.
  const words = (text: string) => text.replace(/,\s+(name: \w+|run: true|splay: null)/g, '').split(/\s+/);
  expect(words(saved('m-brine'))).toEqual(words(saved('m-3008')));
});
