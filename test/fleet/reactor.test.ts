import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadMinionConfig } from '@brine/config';
import { fireEvents } from '@brine/events';
import { type Dict, dict, dumpJson, type Fields, traverse } from '@brine/values';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { burst, fire, NUMBERED_REACTION, numbersAnswered } from '../support/reactor.ts';
import { waitFor } from '../support/wait.ts';

let fleet: Fleet;
const plain = (data: Dict) => JSON.parse(dumpJson(data));
const answered = (number: number) => waitFor(`number ${number}`, () => numbersAnswered(fleet).includes(number));
const failure = async (tag: string) =>
  plain(await fleet.event('brine/reactor/error', (data) => data.get('tag') === tag));

function fireOnMinion(tag: string, data: Fields = {}) {
  return fireEvents(loadMinionConfig({ configDir: join(fleet.root, 'm1') }).opts, [{ tag, data: dict(data) }]);
}

/** Answers the tag `try/NAME` with this text, and fires it. */
function reactWith(name: string, text: string, data: Fields = {}) {
  fleet.write('states/try.sls', text);
  return fire(fleet, `try/${name}`, data);
}

beforeAll(async () => {
  fleet = await Fleet.create();
  const note = ['salt://note.sls'];
  fleet.configureMaster({
    reactor: [
      { 'note/*': note },
      { 'try/*': 'salt://try.sls' },
      { slow: ['salt://slow.sls'] },
      { many: [join(fleet.root, 'many/*.sls'), 'salt://missing.sls', 'salt://more/*.sls'] },
      { 'salt/run/*': ['salt://echo.sls'] },
      { 'brine/reactor/error': ['salt://missing.sls'] },
    ],
    publisher_acl_blacklist: { modules: ['test.fib'] },
    reactor_limits: { 'salt/job/*/ret/m1': { rate_limit: 3 } },
  });
  fleet.write('states/note.sls', NUMBERED_REACTION);
  fleet.write('states/echo.sls', '');
  fleet.write('states/boot.sls', 'booted:\n  test.succeed_with_changes\n');
  const own = fleet.write('own.sls', 'echo:\n  caller.event.send:\n    - args:\n      - tag: heard/{{ data.word }}\n');
  await fleet.startMaster();
  const engine = { engines: [{ reactor: {} }], reactor: [{ 'own/*': [own] }] };
  await fleet.join('m1', 'brine', { startup_states: 'sls', sls_list: ['boot'], ...engine });
});
afterAll(() => fleet?.close());

describe("the master's reactor", () => {
  it('runs 5,000 reactions for a burst of 5,000 events, once each, and none for their own events', async () => {
    const since = fleet.events.length;
    fleet.write('states/echo.sls', "{% if data.user == 'Reactor' %}again: runner.test.arg{% endif %}");
    expect(await burst(fleet, 'note/burst', 5000)).toEqual([...Array(5000).keys()]);
    await fire(fleet, 'note/last', { number: 5000 });
    await answered(5000);
    expect(fleet.events.slice(since).filter(({ tag }) => /^salt\/run\/\d+\/new/.test(tag))).toHaveLength(5001);
  });

  it('publishes a job for an event from a minion, and never evaluates its data', async () => {
    fleet.write(
      'states/try.sls',
      'echo:\n  local.test.echo:\n    - tgt: {{ data.id }}\n    - arg: [{{ data.data.text | json }}]',
    );
    await fleet.saltCall('m1', ['event.send', 'try/echo', 'text=say {{ 6 * 7 }}']);
    const result = await fleet.event(/\/ret\/m1$/, (data) => data.get('fun') === 'test.echo');
    expect(result.get('return')).toBe('say {{ 6 * 7 }}');
  });

  it('runs wheel and caller reactions, and sees an edit at once', async () => {
    await reactWith('wheel', 'keys:\n  wheel.key.list:\n    - match: accepted\n');
    expect(plain(await fleet.event(/^salt\/wheel\/\d+\/ret/))).toMatchObject({
      user: 'Reactor',
      return: { minions: ['m1'] },
    });
    await reactWith('caller', 'say:\n  caller.test.echo:\n    - args: [hello]\n');
    await fleet.event(/^salt\/run\/\d+\/ret/, (data) => data.get('return') === 'hello');
  });

  it.each([
    ['template', 'a: runner.test.arg\n{{ data.nothing.here }}\n', 2, null, 'nothing'],
    ['yaml', '{% set a = 1 %}\n\na: b: c\n', 3, null, ''],
    ['runner', '\nfirst: runner.test.arg\nsecond: runner.test.agr\n', 3, 'second', "'test.agr' is not available"],
    ['target', 'a:\n  local.test.ping:\n    - tgt: nobody\n', 1, 'a', 'no minion matches nobody'],
    ['function', 'a:\n  local.test.fib:\n    - tgt: m1\n', 1, 'a', 'publisher_acl_blacklist forbids'],
  ])('turns a fault in the %s into an event with file and line', async (name, text, line, reaction, error) => {
    await reactWith(name, text);
    expect(await failure(`try/${name}`)).toMatchObject({
      file: 'try.sls',
      line,
      reaction,
      error: expect.stringContaining(error),
    });
  });

  it('expands globs, and runs the other files when one is missing', async () => {
    const numbered = (number: number) => `n${number}:\n  runner.test.arg:\n    - number: ${number}\n`;
    fleet.write('many/a.sls', numbered(6001));
    fleet.write('many/b.sls', numbered(6002));
    fleet.write('states/more/c.sls', numbered(6003));
    await fire(fleet, 'many');
    await Promise.all([6001, 6002, 6003].map(answered));
    expect(await failure('many')).toMatchObject({ file: 'salt://missing.sls', error: 'There is no such file' });
    // The rule for failures fails too, which must end there.
    await fleet.master?.logged('The reaction to brine/reactor/error failed');
    expect(fleet.events.filter(({ data }) => data.get('tag') === 'brine/reactor/error')).toEqual([]);
  });

  it('answers the events around a template that hangs, and renders that once', async () => {
    const [runs, release] = [join(fleet.root, 'runs'), join(fleet.root, 'release')];
    const hang = `echo run >> ${runs}; until [ -e ${release} ]; do sleep 0.05; done`;
    fleet.write('states/slow.sls', `{% do salt['cmd.shell']('${hang}') %}\n${NUMBERED_REACTION}`);
    const tags = ['note/before', 'slow', 'note/after'];
    await fireEvents(
      fleet.masterOptions(),
      tags.map((tag, index) => ({ tag, data: dict({ number: 7000 + index }) })),
    );
    await Promise.all([answered(7000), answered(7002), waitFor('the template', () => existsSync(runs))]);
    expect(numbersAnswered(fleet)).not.toContain(7001);
    fleet.write('release', '');
    await answered(7001);
    expect(readFileSync(runs, 'utf8')).toBe('run\n');
    expect(numbersAnswered(fleet).filter((number) => number >= 7000)).toEqual([7000, 7002, 7001]);
  });

  it('adds, lists and deletes a rule, whose rate limit breaks a feedback loop', async () => {
    const tag = 'salt/job/*/ret/m1';
    fleet.write('states/loop.sls', 'again:\n  local.test.true:\n    - tgt: m1\n');
    expect(await fleet.runner(['reactor.add', tag, 'salt://loop.sls'])).toEqual({
      status: true,
      comment: 'Reactor added.',
    });
    expect(await fleet.runner(['reactor.list'])).toContainEqual({ [tag]: ['salt://loop.sls'] });
    await fleet.salt(['m1', 'test.ping']);
    expect((await fleet.event('brine/reactor/limited')).get('rule')).toBe(tag);
    expect(await fleet.runner(['reactor.delete', tag])).toEqual({ status: true, comment: 'Reactor deleted.' });
    expect(
      fleet.events.filter(({ tag, data }) => tag.endsWith('/new') && data.get('fun') === 'test.true'),
    ).toHaveLength(3);
  });
});

describe('a minion', () => {
  it('applies startup_states', async () => {
    const result = await fleet.event(/\/ret\/m1$/, (data) => data.get('fun') === 'state.sls');
    expect(Object.values(plain(result).return)).toMatchObject([{ __id__: 'booted', result: true }]);
  });

  it('runs caller reactions for events on its own bus', async () => {
    expect(await fleet.salt(['m1', 'event.fire', '{word: job}', 'own/a'])).toEqual({ m1: true });
    await fleet.saltCall('m1', ['--local', 'event.send', 'own/b', 'word=call']);
    await Promise.all([fleet.event('heard/job'), fleet.event('heard/call')]);
  });

  it('passes fire_master on, in order', async () => {
    for (const data of [1, 2, 3])
      await fireOnMinion('fire_master', { tag: 'passed', data, events: null, pretag: null });
    await fleet.event('passed', (data) => data.get('data') === 3);
    expect(fleet.events.filter(({ tag }) => tag === 'passed').map(({ data }) => traverse(data, 'data'))).toEqual([
      1, 2, 3,
    ]);
  });

  it('refreshes pillar on request, and state.event shows it', async () => {
    fleet.write('pillar/top.sls', "base:\n  '*': [fresh]\n");
    fleet.write('pillar/fresh.sls', 'fresh: yes\n');
    const words = ['-c', join(fleet.root, 'm1'), '--local', 'state.event', '*pillar_refresh_complete', 'count=1'];
    const watcher = fleet.start('brine', 'salt-call', words);
    await waitFor('state.event to end', () => fireOnMinion('pillar_refresh').then(() => !watcher.isRunning));
    expect((await watcher.ended).stdout).toMatch(
      /^\/salt\/minion\/minion_pillar_refresh_complete\t\{"complete": true, "_stamp"/,
    );
    expect(await fleet.salt(['m1', 'pillar.raw'])).toEqual({ m1: { fresh: true } });
  });
});
