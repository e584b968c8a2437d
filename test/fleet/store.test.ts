import { spawn } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { Fleet } from '../support/fleet.ts';

let fleet: Fleet;
let [store, backup, jid] = ['', '', ''];

beforeAll(async () => {
  fleet = await Fleet.create({ auto_accept: true });
  [store, backup] = [join(fleet.masterDir, 'cache/brine.sqlite'), join(fleet.root, 'backup.sqlite')];
  await fleet.startMaster();
  await fleet.join('m1');
});
afterAll(() => fleet.close());

const complaint = async (...args: string[]) => {
  const { status, stderr } = await fleet.run('salt-run', args);
  return status === 1 && stderr;
};

it('backs up a running master, for its owner only, and replaces nothing', async () => {
  const { stderr } = await fleet.run('salt', ['--show-jid', '--out=json', 'm1', 'test.echo', 'k'.repeat(40_000)]);
  jid = /\d{20}/.exec(stderr)?.[0] as string;
  expect(await fleet.runner(['store.backup', backup])).toMatchObject({ path: backup, format: 1, jobs: 1, returns: 1 });
  expect(statSync(backup).mode & 0o777).toBe(0o600);
  expect(await complaint('store.backup', backup)).toContain('replaces nothing');
  expect(await complaint('store.restore', backup)).toContain('Stop the master first');
});

it('does not restore under a running salt-api', async () => {
  await fleet.master?.stop();
  const standIn = spawn('sleep', ['60'], { argv0: 'salt-api' });
  onTestFinished(() => void standIn.kill());
  fleet.write('master/var/run/salt-api.pid', String(standIn.pid));
  expect(await complaint('store.restore', backup)).toContain('Stop salt-api first');
  rmSync(join(fleet.masterDir, 'var/run/salt-api.pid'));
});

it('reports damage, keeps the file, and restores the backup', async () => {
  await fleet.master?.stop();
  const whole = readFileSync(store);
  // The start of a page in the middle of the long return.
  const page = Math.ceil(whole.lastIndexOf('k'.repeat(4000)) / 4096 - 3) * 4096;
  writeFileSync(store, Buffer.from(whole).fill(0xff, page, page + 4));
  expect(await complaint('store.check')).toContain('it is damaged');
  const bad = fleet.write('bad.sqlite', readFileSync(store));
  writeFileSync(store, 'x'.repeat(5000));
  const { status, stderr } = await fleet.run('salt-master', []);
  expect([status, stderr]).toEqual([1, expect.stringContaining('It is left as it is. Restore a backup')]);
  expect(await complaint('store.restore', bad)).toContain('it is damaged');

  const { replaced } = await fleet.runner(['store.restore', backup]);
  expect(readFileSync(replaced, 'utf8')).toBe('x'.repeat(5000));
  expect(readdirSync(join(store, '..')).filter((name) => name.includes('partial'))).toEqual([]);
  await fleet.startMaster();
  expect(await fleet.runner(['jobs.lookup_jid', jid])).toEqual({ m1: 'k'.repeat(40_000) });
  await fleet.answering(['m1']);
});

it('does not guess where a job stands when returns are not stored', async () => {
  fleet.configureMaster({ job_cache: false });
  expect(await complaint('jobs.status', jid)).toContain('needs job_cache');
});
