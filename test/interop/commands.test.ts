import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Flavour, Fleet, type Ran } from '../support/fleet.ts';
import { keysOnDisk, plantKeys } from '../support/keys.ts';

/** Leaves out what differs from run to run. */
function steady({ status, stdout, stderr }: Ran) {
  const mask = (text: string) => text.replace(/\d{20}/g, 'JID').replace(/(Started|Duration|Total run time):.*/g, '$1');
  return { status, stdout: mask(stdout), stderr: mask(stderr) };
}

describe("on a Salt 3008 fleet, our commands and Salt's agree", () => {
  let fleet: Fleet;

  beforeAll(async () => {
    const pools = { default: { worker_count: 2, commands: ['*'] } };
    fleet = await Fleet.create({ timeout: 2, gather_job_timeout: 3, worker_pools: pools, nodegroups: { one: 'L@m1' } });
    await fleet.startMaster('3008');
    await fleet.join('m1', '3008');
    await fleet.answering(['m1']);
    fleet.write('master/pki/minions/m2', readFileSync(join(fleet.masterDir, 'pki/minions/m1')));
    fleet.write('states/mixed.sls', 'good: test.succeed_with_changes\nbad: test.fail_without_changes');
    fleet.write('tree/sub/file', 'text\n');
  });
  afterAll(() => fleet.close());

  async function agree(line: string) {
    const [command, ...words] = line.replaceAll('ROOT', fleet.root).split(' ') as [string];
    const theirs = fleet.run(command, words, '3008');
    // A minion runs one state job at a time, and two copies to one path would mix.
    if (!words.includes('test.ping')) await theirs;
    expect(steady(await fleet.run(command, words))).toEqual(steady(await theirs));
  }

  test.each([
    'salt -N one test.arg_repr 007 1.10 yes k=[a,{b:1}] --show-jid --force-color',
    'salt m1 test.echo,test.retcode a , 3 --out=yaml',
    'salt m1 state.apply mixed --state-output=mixed',
    'salt m1 state.apply mixed -b 50% --failhard',
    'salt -L m1,unknown test.ping --out=json --out-indent=-1',
    'salt nobody test.ping -b 1',
    'salt -E m[^2] --preview-target',
    'salt-cp m1 ROOT/tree/sub/file ROOT/copy',
    'salt-cp m1 --chunked ROOT/tree ROOT/copies',
  ])('%s', agree);

  test.concurrent.each(['salt m? test.ping -v --summary', 'salt m? test.ping --static'])(
    '%s, with a minion down',
    agree,
  );
});

describe("our salt-key and Salt's agree", () => {
  let fleet: Fleet;

  beforeAll(async () => {
    fleet = await Fleet.create();
    await fleet.startMaster();
  });
  afterAll(() => fleet.close());

  async function outcome(flavour: Flavour, line: string, input: string, changes: number) {
    plantKeys(fleet, ['minions/w', 'minions_denied/w', 'minions_pre/a', 'minions_pre/B', 'minions_rejected/r']);
    const since = fleet.events.length;
    const heard = () => fleet.events.slice(since).filter(({ tag }) => tag === 'salt/key');
    const { status, stdout } = await fleet.run('salt-key', line.split(' '), flavour, input);
    if (changes > 0) await fleet.event('salt/key', () => heard().length >= changes, since);
    const events = heard().map(({ data }) => [...data].filter(([key]) => key !== '_stamp'));
    return { status, stdout, events, keys: keysOnDisk(fleet) };
  }

  test.each([
    ['3008', '-L --out=json', '', 0],
    ['3008', '-p w,a', '', 0],
    ['3008', '-A --include-rejected', '\n', 3],
    ['3008', '-r a,r --include-all -y', '', 1],
    ['3008', '-d w', 'y\n', 2],
    ['3008', '-r nobody --include-all --include-denied', '', 0],
    // The fingerprints of 3008.6's salt-key are not those that its own minions check.
    ['3006', '-F', '', 0],
  ] as const)('%s: %s', async (release, line, input, changes) => {
    const theirs = await outcome(release, line, input, changes);
    expect(await outcome('brine', line, input, changes)).toEqual(theirs);
  });
});
