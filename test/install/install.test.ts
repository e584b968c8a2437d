import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { freePort } from '../support/fleet.ts';
import { ROOT } from '../support/paths.ts';
import { waitFor } from '../support/wait.ts';

const scratch = mkdtempSync(join(tmpdir(), 'install-'));
const repository = join(scratch, 'repository');
// As in a user's shell: nothing of the npm script that runs this test.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|INIT_CWD|VITEST)/.test(name)));
env.PATH = env.PATH?.split(':')
  .filter((folder) => !folder.includes('node_modules'))
  .join(':');

const run = async (cwd: string, program: string, ...args: string[]) =>
  (await promisify(execFile)(program, args, { cwd, env })).stdout;

async function freshClone(name: string) {
  await run(scratch, 'git', 'clone', '-q', repository, name);
  return join(scratch, name);
}

beforeAll(async () => {
  // The working tree, so that uncommitted changes are tested too.
  const files = (await run(ROOT, 'git', 'ls-files', '-z', '-co', '--exclude-standard')).split('\0');
  for (const file of files.filter((name) => name && existsSync(join(ROOT, name)))) {
    cpSync(join(ROOT, file), join(repository, file));
  }
  await run(repository, 'git', 'init', '-q');
  await run(repository, 'git', 'add', '-A');
  await run(repository, 'git', '-c', 'user.name=test', '-c', 'user.email=test@localhost', 'commit', '-qm', 'Test');
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** With the installed commands alone: daemons in the background, a state through the master, and a clean stop. */
async function expectWorkingInstall(prefix: string) {
  const config = join(prefix, 'etc');
  const command = (name: string, ...args: string[]) => run('/', join(prefix, 'bin', name), '-c', config, ...args);
  const port = await freePort();
  mkdirSync(config);
  const common = `root_dir: ${prefix}/var\npidfile: /pid-`;
  const master = `interface: 127.0.0.1\nret_port: ${port}\npublish_port: ${await freePort()}\nauto_accept: True`;
  writeFileSync(join(config, 'master'), `${common}master\n${master}\nfile_roots: {base: [${config}]}\n`);
  writeFileSync(join(config, 'minion'), `${common}minion\nid: m1\nmaster: 127.0.0.1\nmaster_port: ${port}\n`);
  writeFileSync(join(config, 'hello.sls'), `${prefix}/hello:\n  file.managed:\n    - contents: {{ grains.id }}\n`);
  const pidFiles = ['minion', 'master'].map((role) => join(prefix, 'var', `pid-${role}`));
  try {
    await command('salt-master', '-d');
    await command('salt-minion', '-d');
    await waitFor('the minion', () => command('salt', '-t', '1', 'm1', 'test.ping').catch(() => ''));
    expect(await command('salt', 'm1', 'state.apply', 'hello')).toContain('Succeeded: 1 (changed=1)');
    expect(readFileSync(join(prefix, 'hello'), 'utf8')).toBe('m1\n');
    expect(await command('salt-run', 'jobs.list_jobs')).toContain('state.apply');
  } finally {
    for (const file of pidFiles.filter((path) => existsSync(path))) process.kill(Number(readFileSync(file, 'utf8')));
    await waitFor('the daemons to stop', () => !pidFiles.some((path) => existsSync(path)));
  }
}

it.concurrent('runs `npm start` in a fresh clone, and installs what `npm pack` makes of it', async () => {
  const clone = await freshClone('clone');
  const tour = await run(clone, 'npm', 'start');
  expect(tour).toContain('web1:\n    True');
  expect(tour.match(/Failed: +0/g)).toHaveLength(3);
  const tarball = (await run(clone, 'npm', 'pack', '--silent', '--pack-destination', scratch)).trim();
  rmSync(clone, { recursive: true });
  await run(scratch, 'npm', 'install', '-g', '--prefix', join(scratch, 'packed'), `./${tarball}`);
  await expectWorkingInstall(join(scratch, 'packed'));
});

it.concurrent('installs from a git URL', async () => {
  await run(
    scratch,
    'npm',
    'install',
    '-g',
    '--install-links',
    '--prefix',
    join(scratch, 'git'),
    `git+file://${repository}`,
  );
  await expectWorkingInstall(join(scratch, 'git'));
});
