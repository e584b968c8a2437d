import { type Dict, repr } from '@brine/values';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { type Flavour, Fleet } from '../support/fleet.ts';

// The same work on a fleet of Brine and on one of Salt 3008.

const fleets = new Map<Flavour, Fleet>();
const onBoth = <T>(work: (fleet: Fleet, flavour: Flavour) => Promise<T>) =>
  Promise.all([...fleets].map(([flavour, fleet]) => work(fleet, flavour)));

const masked = (text: string) =>
  text
    .replace(/\d{20}/g, 'JID')
    .replace(/-----BEGIN.*?-----END PUBLIC KEY-----(\\n)?/g, 'KEY')
    .replace(/'(_stamp|ts|start_time|duration)': [^,}]+/g, "'$1': TIME")
    .replace(/started at [^']+|Started: .*|run time: .*|\d{4}, \w{3} [\d :.]+/g, 'TIME');

beforeAll(async () => {
  for (const flavour of ['brine', '3008'] as const) fleets.set(flavour, await Fleet.create());
  await onBoth(async (fleet, flavour) => {
    fleet.write('states/bad.sls', 'oops:\n  test.fail_without_changes\n');
    await fleet.startMaster(flavour);
    await fleet.join('m1', flavour);
    await fleet.answering(['m1']);
  });
});
afterAll(() => onBoth((fleet) => fleet.close()));

/** Payloads are compared whatever the order of their keys. */
const shown = (tag: string, data: Dict) =>
  masked(
    `${tag} ${[...data]
      .map(([key, value]) => `${repr(key)}: ${repr(value)}`)
      .sort()
      .join(', ')}`,
  );

it('fires the same events as a minion joins', async () => {
  const tags = ['salt/auth', 'minion/refresh/m1', 'minion_start', 'salt/minion/m1/start'];
  const [ours, theirs] = await onBoth(async (fleet) =>
    Promise.all(tags.map(async (tag) => shown(tag, await fleet.event(tag)))),
  );
  expect(ours).toEqual(theirs);
});

it.each([
  ['test.echo', 'hello'],
  ['cmd.run', 'exit 7'],
  ['test.echo,test.true', 'a', ','],
  ['test.echo', 'wrong=1'],
  ['state.sls', 'bad'],
])('fires the same events for %s %s', async (...words) => {
  const [ours, theirs] = await onBoth(async (fleet) => {
    const since = fleet.events.length;
    await fleet.salt(['-t', '60', 'm1', ...words]);
    await fleet.event(words[0] === 'state.sls' ? /\/sub\// : /\/ret\//, undefined, since);
    return fleet.events
      .slice(since)
      .flatMap(({ tag, data }) => (/^(salt\/job|test\.)/.test(tag) ? [shown(tag, data)] : []));
  });
  expect(ours).toEqual(theirs);
});

it.each([
  ['test.ping'],
  ['--retcode-passthrough', 'cmd.run', 'exit 7', '-l', 'quiet'],
  ['cmd.run', 'exit 7', '-l', 'quiet'],
  ['--local', 'test.echo', '21:45'],
  ['nosuch.function'],
  ['--metadata', 'test.echo', 'a', '--set-metadata={a: 1}'],
  ['--retcode-passthrough', '--state-output=terse', 'state.apply', 'bad', '-l', 'quiet'],
])('gives the same for salt-call %s %s', async (...words) => {
  const [ours, theirs] = await onBoth(async (fleet, flavour) => {
    const { status, stdout } = await fleet.saltCall('m1', words, flavour);
    return [status, masked(stdout)];
  });
  expect(ours).toEqual(theirs);
});
