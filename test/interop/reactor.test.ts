import { type Dict, dumpJson } from '@brine/values';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { type Flavour, Fleet } from '../support/fleet.ts';
import { awaitReactor, fire, NUMBERED_REACTION } from '../support/reactor.ts';
import { waitFor } from '../support/wait.ts';

// The same work on two mixed fleets: Brine's master with Salt's minion, and the reverse.

const SIDES: { master: Flavour; minion: Flavour; fleet?: Fleet }[] = [
  { master: 'brine', minion: '3008' },
  { master: '3008', minion: 'brine' },
];
const onBoth = <T>(work: (fleet: Fleet, minion: Flavour, master: Flavour) => Promise<T>) =>
  Promise.all(SIDES.map(({ fleet, minion, master }) => work(fleet as Fleet, minion, master)));

async function expectAlike(work: (fleet: Fleet, minion: Flavour, master: Flavour) => Promise<unknown>) {
  const [first, second] = await onBoth(work);
  expect(first).toEqual(second);
}

/** Salt lets these parts of its own workings into an event's data. */
const INTERNALS = /^__(reqs__|pub_(minion_is_target|pure_resource_target|resource_targets))$/;
const VARYING = /^(_stamp|ts|(__pub_)?(jid|pid|serial))$/;

const plain = (data: Dict) =>
  JSON.parse(dumpJson(data), (key, value) => (INTERNALS.test(key) ? undefined : VARYING.test(key) ? 'varies' : value));

const JOBS = `
zebra:
  local.test.arg:
    - tgt: m1
    - args:
      - tag: {{ tag }}
      - nested: {a: [1.0, {{ data.number }}]}
apple:
  cmd.test.arg:
    - tgt: [m1]
    - tgt_type: list
    - arg: [one, 2]
    - kwarg: {three: 3}
    - metadata: {why: test}
early:
  local:
    - test.ping
    - tgt: m*
    - order: 1
late:
  local.test.true:
    - tgt: m1
    - order: last
`;

const RUNNERS = `
unified:
  runner.test.arg:
    - args:
      - style: unified
separate:
  runner.test.arg:
    - arg: [1]
    - kwarg: {style: separate}
loose:
  runner.test.arg:
    - style: loose
    - name: dropped
keys:
  wheel.key.list:
    - args:
      - match: accepted
`;

const STATES = `
change: test.succeed_with_changes
from/send:
  event.send:
    - data: {a: 1}
    - extra: 2
    - with_grains: [id]
from/wait:
  event.wait:
    - data: {b: 1}
    - watch: [change]
never: event.wait
`;

beforeAll(async () => {
  const reactor = ['note', 'jobs', 'runners'].map((name) => ({ [name]: [`salt://${name}.sls`] }));
  for (const side of SIDES) side.fleet = await Fleet.create({ reactor });
  await onBoth(async (fleet, minion, master) => {
    const files = { note: NUMBERED_REACTION, jobs: JOBS, runners: RUNNERS, boot: STATES };
    for (const [name, text] of Object.entries(files)) fleet.write(`states/${name}.sls`, text);
    await fleet.startMaster(master);
    await fleet.join('m1', minion, { startup_states: 'sls', sls_list: ['boot'] });
    await Promise.all([awaitReactor(fleet, 'note'), fleet.answering(['m1'])]);
  });
});
afterAll(() => onBoth((fleet) => fleet.close()));

/** Fires a tag, and gives the next so many events that match. */
async function answers(fleet: Fleet, tag: string, pattern: RegExp, count: number) {
  const since = fleet.events.length;
  const found = () => fleet.events.slice(since).filter((event) => pattern.test(event.tag));
  await fire(fleet, tag, { number: 7 });
  await waitFor(`the answers to ${tag}`, () => found().length >= count, 90);
  return found().map(({ data }) => plain(data));
}

it('applies startup_states, whose event states send the same events', () =>
  expectAlike(async (fleet) => {
    const result = plain(await fleet.event(/\/ret\/m1$/, (data) => data.get('fun') === 'state.sls'));
    const states = Object.entries<Record<string, unknown>>(result.return);
    return {
      arguments: result.fun_args,
      states: states.map(([key, { result, comment, changes }]) => [key, result, comment, changes]),
      events: [plain(await fleet.event('from/send')), plain(await fleet.event('from/wait'))],
    };
  }));

it('publishes the same jobs, in the same order', () =>
  expectAlike((fleet) => answers(fleet, 'jobs', /^salt\/job\/\d+\/new$/, 4)));

it('starts the same runners and wheel functions', () =>
  expectAlike(async (fleet) => {
    const reports = await answers(fleet, 'runners', /^salt\/(run|wheel)\/\d+\/ret$/, 4);
    const key = (report: { fun_args: unknown }) => JSON.stringify(report.fun_args);
    return reports.sort((a, b) => key(a).localeCompare(key(b)));
  }));

it('sends the same events from a job and from salt-call', () =>
  expectAlike(async (fleet, minion) => {
    await Promise.all([
      fleet.salt(['-t', '60', 'm1', 'event.send', 'by/job', '{a: 1}', 'b=2', 'with_env_opts=True']),
      fleet.salt(['-t', '60', 'm1', 'event.fire_master', 'text', 'by/fire_master']),
      fleet.saltCall('m1', ['event.send', 'by/call', 'a=1', 'preload={more: 1}'], minion),
    ]);
    return Promise.all(['by/job', 'by/fire_master', 'by/call'].map(async (tag) => plain(await fleet.event(tag))));
  }));
