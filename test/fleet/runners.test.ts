import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fingerprint } from '@brine/crypto';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { Fleet } from '../support/fleet.ts';
import { fire } from '../support/reactor.ts';
import { observe, RUNNER_CASES, RUNNER_FIXTURES, startTiers } from '../support/runner-cases.ts';
import { waitFor } from '../support/wait.ts';

const read = (name: string) => readFileSync(join(RUNNER_FIXTURES, name), 'utf8');
const recorded = JSON.parse(read('recorded.json')).cases;

let fleet: Fleet;
beforeAll(async () => {
  fleet = await startTiers('brine');
});
afterAll(() => fleet?.close());

const background = (command: string, ...words: string[]) =>
  fleet.start('brine', command, ['-c', fleet.masterDir, '--out=json', ...words]);

it('leaves the tier after a failed one untouched', async () => {
  const since = fleet.events.length;
  const { status } = await fleet.run('salt-run', ['state.orch', 'orch.rolling', 'pillar={"broken": ["app1"]}']);
  await fleet.event(/^salt\/run\/\d+\/ret$/, (data) => data.get('fun') === 'runner.state.orch', since);
  const applied = fleet.events
    .slice(since)
    .filter(({ tag, data }) => /\/ret\//.test(tag) && data.get('fun') === 'state.sls');
  expect([status, applied.map(({ data }) => data.get('id'))]).toEqual([1, ['db1', 'app1']]);
});

it('says why a runner of Salt is missing', async () => {
  const { status, stderr } = await fleet.run('salt-run', ['manage.bootstrap']);
  expect([status, stderr]).toEqual([1, expect.stringContaining('there is no salt-ssh')]);
});

const succeeds = { result: true, comment: 'All runner functions executed successfully.' };
const finger = fingerprint(read('minion.pub'));

/** By a state's ID, the part of its result in which Brine is meant to differ. */
const DIFFERENCES: Record<string, object> = {
  // Salt gives a traceback for any use of `parallel_runners`.
  'parallel orchestrations': { ...succeeds, changes: { one: { boss_master: expect.any(Object) } } },
  'parallel runners': {
    ...succeeds,
    changes: { ret: { a: { args: [], kwargs: { x: 1 } }, b: { args: [], kwargs: {} } } },
  },
  // Salt adds `__pub_user`, for its own use.
  'test.raw_arg': { changes: { return: { args: [1], kwargs: { a: 'b' } } } },
  // Salt 3008 gives another fingerprint here than the minion does for the same key.
  'key.finger': { changes: { return: { minions_pre: { new1: finger, new2: finger } } } },
};

function withDifferences(name: string) {
  const expected = structuredClone(recorded[name]);
  for (const state of Object.values<{ __id__?: string }>(expected.output.data?.boss_master ?? {})) {
    if (state.__id__) Object.assign(state, DIFFERENCES[state.__id__.replace(/^\d+ /, '')]);
  }
  return expected;
}

describe('as recorded from Salt', () => {
  it.each(Object.entries(RUNNER_CASES))('%s', async (name, words) => {
    expect(await observe(fleet, words, 'brine')).toEqual(withDifferences(name));
  });
});

it("left the master's config readable, with both of the wheel's changes", () => {
  expect(['colour', 'shade'].map((key) => fleet.masterOptions().get(key))).toEqual(['blue', 'green']);
});

describe('while work is under way', () => {
  it('pauses an orchestration, lists it, resumes it, and waits for events', async () => {
    const jid = '20260102030405000002';
    const wait = 'ready: {salt.wait_for_event: [{name: app/*/ready}, {id_list: [web1, web2]}, {timeout: 60}]}';
    const path = join(fleet.root, 'touched');
    fleet.write('states/held.sls', `${path}: file.touch\n${wait}`);
    await fleet.run('salt-run', ['state.pause', jid, path]);
    const run = background('salt-run', '--jid', jid, 'state.orch', 'held');
    await waitFor('the listing', async () => (await fleet.runner(['jobs.master'])).some((job) => job.jid === jid));
    expect([run.isRunning, existsSync(path)]).toEqual([true, false]);
    await fleet.run('salt-run', ['state.resume', jid]);
    await waitFor('the end', () => fire(fleet, 'app/a/ready', { id: ['web1', 'web2'] }).then(() => !run.isRunning));
    const { status, stdout } = await run.ended;
    const [, waited] = Object.values<{ changes: unknown }>(JSON.parse(stdout).data.boss_master);
    expect([status, waited.changes, existsSync(path)]).toEqual([0, { minions_seen: ['web1', 'web2'] }, true]);
  });

  it('shows a job that runs in batches, and stops it before its next minion', async () => {
    const marks = join(fleet.write('marks/.keep', ''), '..');
    const script = `touch ${marks}/$$; until [ -e ${marks}/.go ]; do sleep 0.05; done`;
    const run = background('salt', '-b', '1', 'web*', 'cmd.shell', script);
    const started = () => readdirSync(marks).filter((name) => !name.startsWith('.')).length;
    await waitFor('the first minion', started);
    const [[{ jid }], active] = await Promise.all([fleet.runner(['batch.list_active']), fleet.runner(['jobs.active'])]);
    expect(active[jid]).toMatchObject({ Function: 'cmd.shell', Running: [expect.anything()], Returned: [] });
    expect(await fleet.runner(['batch.stop', jid])).toBe(true);
    fleet.write('marks/.go', '');
    await run.ended;
    expect(started()).toBe(1);
    expect(await fleet.runner(['batch.status', jid])).toMatchObject({ jid, fun: 'cmd.shell', halted: true });
  });

  it('streams progress, which state.event prints', async () => {
    const stream = background('salt-run', 'test.stream');
    const { stdout } = await fleet.run('salt-run', ['state.event', 'salt/run/*/progress', 'count=1']);
    await stream.stop('SIGKILL');
    expect(stdout).toMatch(/^salt\/run\/\d{20}\/progress\t\{"message": "Runner is \d+% done"/);
  });
});
