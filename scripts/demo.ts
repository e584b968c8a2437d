import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import Database from 'libsql';
import { Fleet, freePort } from '../test/support/fleet.ts';
import { BRINE_BIN, ROOT } from '../test/support/paths.ts';
import { waitFor } from '../test/support/wait.ts';

// `npm start`: a master and three minions on loopback, in a scratch folder.

const ROLES = { web1: 'web', web2: 'web', db1: 'database' };

/** Runs a command as the user would type it. */
async function show(fleet: Fleet, command: string, ...args: string[]): Promise<void> {
  console.log(`\n$ ${command} ${args.map((word) => (word === '*' ? "'*'" : word)).join(' ')}`);
  const child = spawn(join(BRINE_BIN, command), ['-c', fleet.masterDir, ...args], { stdio: 'inherit' });
  const [status] = await once(child, 'close');
  if (status !== 0) throw new Error(`${command} exited with status ${status}`);
}

async function tour(fleet: Fleet): Promise<void> {
  const ids = Object.keys(ROLES);
  cpSync(join(ROOT, 'examples/fleet'), fleet.root, { recursive: true });
  console.log(`Starting a master and ${ids.length} minions in ${fleet.root}`);
  fleet.write('master/master.d/healing.conf', healingConfig(fleet));
  const invitation = await configureConsole(fleet);
  await fleet.startMaster();
  const api = fleet.start('brine', 'salt-api', ['-c', fleet.masterDir, '--log-level=info']);
  for (const [id, role] of Object.entries(ROLES)) fleet.startMinion(id, 'brine', { grains: { role } });
  for (const id of ids) await fleet.event('salt/auth', (data) => data.get('id') === id);
  await show(fleet, 'salt-key', '--accept-all', '--yes');
  for (const id of ids) await fleet.event(`salt/minion/${id}/start`);
  await show(fleet, 'salt', '*', 'test.ping');
  await show(fleet, 'salt', '*', 'state.highstate', '--state-output=terse');
  await showHealing(fleet);
  await api.logged('is ready');
  console.log(invitation);
}

/** Lets `admin` do anything through salt-api, which listens on loopback only. Gives the lines that say how. */
async function configureConsole(fleet: Fleet): Promise<string> {
  const [port, password] = [await freePort(), randomBytes(12).toString('base64url')];
  const passwords = join(fleet.root, 'passwords');
  writeFileSync(passwords, `admin:${password}\n`, { mode: 0o600 });
  const config = `external_auth:
  file:
    ^filename: ${passwords}
    admin: ['.*', '@runner', '@wheel', '@events']
netapi_enable_clients: [local, local_async, local_batch, runner, runner_async, wheel]
rest_cherrypy: {host: 127.0.0.1, port: ${port}, disable_ssl: True}
health: {check_interval: 2, ping_interval: 5, report_interval: 10}
`;
  fleet.write('master/master.d/console.conf', config);
  return `\nThe console is at http://127.0.0.1:${port}/console/\nLog in as admin, with the password ${password}`;
}

const historyOf = (fleet: Fleet): string => join(fleet.root, 'history.sqlite');

function healingConfig(fleet: Fleet): string {
  return `reactor:
  - salt/beacon/*/shop/:
    - salt://reactor/heal.sls
event_return: sqlite3
sqlite3.database: ${historyOf(fleet)}
`;
}

/** Kills web1's shop, and tells what followed from the events that the master has stored. */
async function showHealing(fleet: Fleet): Promise<void> {
  const pid = (): number => Number(readFileSync(join(fleet.root, 'web1/shop.pid'), 'utf8'));
  const since = fleet.events.length;
  console.log(`\n$ kill -9 ${pid()}    # the shop on web1`);
  process.kill(pid(), 'SIGKILL');
  const result = await fleet.event(/\/ret\/web1$/, (data) => data.get('fun') === 'state.apply', since);
  if (result.get('retcode') !== 0) throw new Error('The shop could not be started again');
  const story = [
    ['salt/beacon/web1/shop/', 'a beacon finds it stopped'],
    [`salt/job/${result.get('jid')}/new`, 'the reactor applies shop'],
    [`salt/job/${result.get('jid')}/ret/web1`, `it runs again, as ${pid()}`],
  ] as const;
  const history = new Database(historyOf(fleet), { readonly: true, timeout: 5000 });
  const stored = history.prepare('SELECT data FROM salt_events WHERE tag = ? ORDER BY id');
  console.log('event_return has the story:');
  for (const [tag, meaning] of story) {
    const row = await waitFor(`${tag} to be stored`, () => stored.all(tag)[0] as { data: string } | undefined);
    console.log(`  ${JSON.parse(row.data)._stamp.slice(11, 23)}  ${tag.padEnd(40)}${meaning}`);
  }
  history.close();
}

function advice(fleet: Fleet): string {
  return `
The fleet is up until you press Ctrl-C. In another terminal:

  export SALT_CONFIG_DIR=${fleet.masterDir} PATH=${BRINE_BIN}:$PATH
  salt -G role:web grains.item osfinger
  salt '*' state.apply test=True       # after editing ${fleet.root}/states or pillar
  salt-run jobs.list_jobs
  kill $(cat ${fleet.root}/web1/shop.pid)       # and watch it heal:
  salt-run state.event pretty=True`;
}

async function main(): Promise<void> {
  // Someone at a terminal will want to open the console.
  const { keep = process.stdin.isTTY && process.stdout.isTTY } = parseArgs({
    options: { keep: { type: 'boolean' } },
  }).values;
  const interrupted = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  const fleet = await Fleet.create();
  try {
    const finished = await Promise.race([tour(fleet).then(() => true), interrupted.then(() => false)]);
    if (finished)
      console.log(keep ? advice(fleet) : '\nThe fleet and its console stop now. To keep them up: npm start -- --keep');
    if (keep) await interrupted;
  } finally {
    await fleet.close();
  }
}

main().catch((error: Error) => {
  console.error(error.message);
  process.exit(1);
});
