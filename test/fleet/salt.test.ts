import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { BRINE_BIN } from '../support/paths.ts';

let fleet: Fleet;
const salt = (line: string, input = '') => fleet.run('salt', line.split(' '), 'brine', input);
const shell = (script: string) => promisify(execFile)('bash', ['-c', script, join(BRINE_BIN, 'salt'), fleet.masterDir]);
const FAILED = 'ERROR: Minions returned with non-zero exit code\n';

beforeAll(async () => {
  const nodegroups = {
    fleet: ['n*'],
    trimmed: ['N@fleet and not n2'],
    frozen: '',
    wave1: 'L@n2 and not N@frozen',
    wave2: 'n* and not N@frozen and not N@wave1',
  };
  fleet = await Fleet.create({ timeout: 1, gather_job_timeout: 2, salt_cp_chunk_size: 20_000, nodegroups });
  await fleet.startMaster();
  await Promise.all(['n1', 'n2'].map((id) => fleet.join(id, 'brine', { grains: { site: { name: `at:${id}` } } })));
  fleet.write('master/pki/minions/dead', readFileSync(join(fleet.masterDir, 'pki/minions/n1')));
  fleet.write('states/bad.sls', 'bad: test.fail_without_changes');
});
afterAll(() => fleet.close());

describe('salt', () => {
  test.each([
    ['-N trimmed test.ping', 'n1:\n    True\n'],
    ['-N wave2 test.ping', 'n1:\n    True\n'],
    ['-G site|name|at:n2 --delimiter=| test.ping', 'n2:\n    True\n'],
    ['-G site:name:at:n2 --preview-target', '- n2\n'],
    ['n1 test.echo,test.false 21:45 , --out=raw --hide-timeout', "{'n1': {'test.echo': 1305, 'test.false': False}}\n"],
  ])('%s', async (line, stdout) => {
    expect((await salt(line)).stdout).toBe(stdout);
  });

  test.each([
    ['n1 state.apply bad', 1, FAILED],
    ['n1 state.apply bad --static', 0, ''],
    ['n1 state.apply bad --static --strict', 1, FAILED],
    ['n1 test.retcode 7 -b 1', 7, ''],
    ['n? state.apply bad -b 1 --failhard', 2, '[ERROR   ] Batch run stopped due to failhard\n'],
    ['-b 1 nobody test.ping', 2, 'ERROR: No return received\n'],
    ['nobody test.ping --async --strict', 2, ''],
    ['-E ( test.ping', 2, expect.stringMatching(/^ERROR: .+\nERROR: No return received\n$/)],
    ['n? test.ping --async --batch-safe-limit 2', 1, expect.stringContaining('Nothing was sent')],
    ['n1', 42, '\nIncomplete options passed.\n\n'],
  ])('%s exits %i', async (line, status, stderr) => {
    expect(await salt(line)).toMatchObject({ status, stderr });
  });

  test('notices stay off stdout when a program reads it', async () => {
    const single = await salt('n1 test.ping --out=json --show-jid');
    expect([JSON.parse(single.stdout), single.stderr]).toEqual([
      { n1: true },
      expect.stringMatching(/^jid: \d{20}\n$/),
    ]);
    const batch = await salt('n1 test.ping --out=json -b 1');
    expect([JSON.parse(batch.stdout).n1, batch.stderr]).toEqual([true, "\nExecuting run on ['n1']\n\n"]);
  });

  test('--subset runs on that many', async () => {
    expect(Object.keys(await fleet.salt(['n?', 'test.ping', '--subset=1']))).toHaveLength(1);
  });

  test('--async prints a jid whose job runs, with arguments from stdin', async () => {
    const { stdout } = await salt('n1 test.echo --async --args-stdin', 'two words\n');
    const jid = /^Executed command with job ID: (\d{20})\n$/.exec(stdout)?.[1];
    expect((await fleet.event(`salt/job/${jid}/ret/n1`)).get('return')).toBe('two words');
  });

  test('--out-file replaces or appends, and one that cannot be written stops the job', async () => {
    const path = fleet.write('out.txt', 'old\n');
    await salt(`n? test.ping --out=txt --out-file=${path}`);
    await salt(`n1 test.echo x --out=txt --out-file=${path} --out-file-append`);
    expect(readFileSync(path, 'utf8')).toMatch(/^(n\d: True\n){2}n1: x\n$/);
    expect(await salt(`n1 test.never --out-file=${path}/x`)).toMatchObject({ status: 1, stdout: '' });
    expect(fleet.events.filter(({ data }) => data.get('fun') === 'test.never')).toEqual([]);
  });

  test('a reader that goes away does not disturb it', async () => {
    expect(await shell('set -o pipefail; "$0" -c "$1" "n?" sys.doc | true')).toEqual({ stdout: '', stderr: '' });
  });

  test('colour needs a terminal, and no NO_COLOR', async () => {
    const onTerminal = (setting: string) => shell(`${setting} script -qec "'$0' -c '$1' n1 test.ping" /dev/null`);
    expect((await onTerminal('NO_COLOR=')).stdout).toContain('\x1b[0;36mn1');
    expect((await onTerminal('NO_COLOR=1')).stdout).toBe('n1:\r\n    True\r\n');
  });

  test('a stopped master is one line and a failure', async () => {
    const stopped = await Fleet.create();
    const ran = await stopped.run('salt', ['*', 'test.ping']).finally(() => stopped.close());
    expect(ran).toEqual({
      status: 1,
      stdout: '',
      stderr: expect.stringMatching(/^salt: error: .*salt-master running\?\n$/),
    });
  });
});

describe.concurrent('salt, waiting', () => {
  test.each([
    ['', 1, /dead:\n {4}Minion did not return. \[No response\]\n/],
    [' --hide-timeout', 0, /^n1:\n {4}True\n$/],
    [' --static --out=raw', 0, /^{'n1': True}\n$/],
    [' --static --out=raw --strict', 1, /^{'n1': True, 'dead': 'Minion did not return/],
    [' -b 1', 0, /^Minion dead did not respond. No job will be sent.\n/],
    [' -b 1 --strict', 1, /dead:\n {4}Minion did not return/],
  ])('for a dead minion with%s exits %i', async (flags, status, stdout) => {
    expect(await salt(`-L n1,dead test.ping${flags}`)).toMatchObject({ status, stdout: expect.stringMatching(stdout) });
  });

  test('for a job that outlasts both timeouts', async () => {
    expect(await salt('n2 test.sleep 3.5')).toEqual({ status: 0, stdout: 'n2:\n    True\n', stderr: '' });
  });

  test('ends on Ctrl-C with the jid', async () => {
    const command = fleet.start('brine', 'salt', [
      '-c',
      fleet.masterDir,
      'n1',
      'test.sleep',
      '60',
      '--show-jid',
      '--out=json',
      '-t',
      '30',
    ]);
    await command.logged('jid: ');
    command.child.kill('SIGINT');
    const { status, stderr } = await command.ended;
    expect([status, stderr]).toEqual([
      0,
      expect.stringMatching(/^jid: (\d+)\n\nExiting gracefully on Ctrl-c\n.*jobs.lookup_jid \1\n$/s),
    ]);
  });
});

describe('salt-cp', () => {
  const copy = (...words: string[]) => fleet.run('salt-cp', ['--out=json', ...words]);

  test('copies text as it is, and fails only under --strict when a minion cannot store it', async () => {
    const [source, copied] = [fleet.write('cp/note', 'é\r\n'), join(fleet.root, 'cp/a=b')];
    expect(JSON.parse((await copy('n1', source, copied)).stdout)).toEqual({ n1: { [copied]: true } });
    expect(readFileSync(copied, 'utf8')).toBe('é\r\n');
    const absent = join(fleet.root, 'cp/no/such');
    expect([(await copy('n1', source, absent)).status, (await copy('n1', source, absent, '--strict')).status]).toEqual([
      0, 1,
    ]);
  });

  test.each([[[]], [['-n']]])('--chunked %j copies a tree with binary, empty and executable files', async (flags) => {
    const files = { big: randomBytes(50_000), 'sub/empty': Buffer.alloc(0), 'sub/run': Buffer.from('hi') };
    for (const [name, content] of Object.entries(files)) chmodSync(fleet.write(`tree/${name}`, content), 0o750);
    mkdirSync(join(fleet.root, 'tree/hollow'), { recursive: true });
    const out = join(fleet.root, `out${flags}`);
    expect(await copy('n1', '-C', ...flags, '--strict', join(fleet.root, 'tree'), out)).toMatchObject({ status: 0 });
    for (const [name, content] of Object.entries(files))
      expect(readFileSync(join(out, 'tree', name)).equals(content)).toBe(true);
    expect(statSync(join(out, 'tree/sub/run')).mode & 0o777).toBe(0o750);
    expect(statSync(join(out, 'tree/hollow')).isDirectory()).toBe(true);
  });

  test('refuses a missing source, and a binary one without --chunked', async () => {
    const out = join(fleet.root, 'never');
    expect(await copy('n1', join(fleet.root, 'absent'), out)).toMatchObject({ status: 42 });
    const binary = await copy('n1', fleet.write('binary', Buffer.from([255])), out);
    expect(binary).toMatchObject({ status: 1, stderr: expect.stringContaining('Use --chunked') });
  });
});
