import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Fleet } from '../test/support/fleet.ts';
import { BRINE_BIN, ROOT } from '../test/support/paths.ts';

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
  await fleet.startMaster();
  for (const [id, role] of Object.entries(ROLES)) fleet.startMinion(id, 'brine', { grains: { role } });
  for (const id of ids) await fleet.event('salt/auth', (data) => data.get('id') === id);
  await show(fleet, 'salt-key', '--accept-all', '--yes');
  for (const id of ids) await fleet.event(`salt/minion/${id}/start`);
  await show(fleet, 'salt', '*', 'test.ping');
  await show(fleet, 'salt', '*', 'state.highstate', '--state-output=terse');
}

function advice(fleet: Fleet): string {
  return `
The fleet is up until you press Ctrl-C. In another terminal:

  export SALT_CONFIG_DIR=${fleet.masterDir} PATH=${BRINE_BIN}:$PATH
  salt -G role:web grains.item osfinger
  salt '*' state.apply test=True       # after editing ${fleet.root}/states or pillar
  salt-run jobs.list_jobs
  salt-run state.event pretty=True`;
}

async function main(): Promise<void> {
  const { keep } = parseArgs({ options: { keep: { type: 'boolean' } } }).values;
  const interrupted = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  const fleet = await Fleet.create();
  try {
    const finished = await Promise.race([tour(fleet).then(() => true), interrupted.then(() => false)]);
    if (finished) console.log(keep ? advice(fleet) : '\nTo keep the fleet up and play with it: npm start -- --keep');
    if (keep) await interrupted;
  } finally {
    await fleet.close();
  }
}

main().catch((error: Error) => {
  console.error(error.message);
  process.exit(1);
});
