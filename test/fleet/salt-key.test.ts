import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { keysOnDisk, plantKeys } from '../support/keys.ts';

let fleet: Fleet;
const saltKey = (line: string, input = '') => fleet.run('salt-key', line.split(' '), 'brine', input);

beforeAll(async () => {
  fleet = await Fleet.create();
  fleet.write('master/cache/.keep', '');
});
afterAll(() => fleet.close());

describe('with the master stopped', () => {
  const BEFORE = ['minions/w', 'minions_denied/w (second)', 'minions_pre/a', 'minions_rejected/r'];

  test.each([
    ['-a a', '\n', ['minions/a'], ['minions_pre/a'], false],
    ['-a a', 'no\n', [], [], false],
    ['-a a', '', [], [], false],
    ['-d a', '\n', [], [], false],
    ['-A -y --include-all', '', ['minions/a', 'minions/r'], ['minions_pre/a', 'minions_rejected/r'], false],
    ['-a w -y --include-denied', '', ['minions/w (second)'], ['minions/w', 'minions_denied/w (second)'], true],
    ['-r w -y --include-accepted', '', ['minions_rejected/w'], ['minions/w'], true],
    ['-d r,w', 'y\n', [], ['minions/w', 'minions_denied/w (second)', 'minions_rejected/r'], true],
    ['-D -y --rotate-aes-key=False', '', [], BEFORE, false],
  ])('%s, answering %j', async (line, input, added, removed, rotates) => {
    plantKeys(fleet, ['minions/w', 'minions_denied/w', 'minions_pre/a', 'minions_rejected/r']);
    const dropFile = join(fleet.masterDir, 'cache/.dfn');
    rmSync(dropFile, { force: true });
    expect((await saltKey(line, input)).status).toBe(0);
    expect(keysOnDisk(fleet)).toEqual([...BEFORE.filter((path) => !removed.includes(path)), ...added].sort());
    expect(existsSync(dropFile)).toBe(rotates);
  });

  test('an id that looks like a glob takes no other key with it, and control characters are never shown', async () => {
    plantKeys(fleet, ['minions_pre/*', 'minions_pre/a', 'minions_pre/\x1b[2Jb']);
    const { stdout } = await saltKey('-y -a [*]');
    expect(stdout).toBe(
      'The following keys are going to be accepted:\nUnaccepted Keys:\n*\nKey for minion * accepted.\n',
    );
    expect((await saltKey('-l un')).stdout).toBe('Unaccepted Keys:\na\n');
  });

  test('a file that holds no key is not accepted', async () => {
    plantKeys(fleet, []);
    fleet.write('master/pki/minions_pre/junk', 'junk');
    expect(await saltKey('-Ayq --strict')).toEqual({
      status: 1,
      stdout: '',
      stderr: 'Unable to accept invalid key for junk.\n',
    });
    expect(keysOnDisk(fleet)).toEqual(['minions_pre/junk']);
  });

  test('--gen-keys makes a private key for its owner alone, and never replaces one', async () => {
    const line = `--gen-keys web --gen-keys-dir ${fleet.root}/made`;
    const [first, second] = [await saltKey(line), await saltKey(line)];
    expect(first.stdout).toMatch(/^return:\n {4}(\w\w:){31}\w\w\n$/);
    expect(second).toEqual(first);
    expect(statSync(join(fleet.root, 'made/web.pem')).mode & 0o777).toBe(0o400);
  });
});

test('a running master hears of each change', async () => {
  plantKeys(fleet, ['minions_pre/a']);
  const pub = readFileSync(join(fleet.masterDir, 'pki/minions_pre/a'), 'utf8');
  await fleet.startMaster();
  await saltKey('-ya a');
  await saltKey('-yd a');
  const heard = (act: string) => fleet.event('salt/key', (data) => data.get('act') === act);
  expect(Object.fromEntries(await heard('accepted'))).toMatchObject({ result: true, id: 'a', pub });
  expect(Object.fromEntries(await heard('delete'))).toMatchObject({ result: true, id: 'a' });
});
