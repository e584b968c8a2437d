import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { readTextIfExists } from '@brine/host';
import Sqlite from 'libsql';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { waitFor } from '../support/wait.ts';

let fleet: Fleet;
const file = (name: string) => join(fleet.root, `${name}.db`);

function rows(name: string, sql: string) {
  if (!existsSync(file(name))) return [];
  const database = new Sqlite(file(name));
  try {
    database.exec('PRAGMA busy_timeout = 5000');
    return database.prepare(sql).raw().all([]) as string[][];
  } catch (error) {
    if (`${error}`.includes('no such table')) return [];
    throw error;
  } finally {
    database.close();
  }
}

async function awaitRows(name: string, sql: string, count = 1) {
  await waitFor(sql, () => rows(name, sql).length >= count);
  return rows(name, sql);
}

beforeAll(async () => {
  fleet = await Fleet.create();
  fleet.configureMaster({
    auto_accept: true,
    event_return: ['sqlite3', 'rawfile_json'],
    'rawfile_json.filename': join(fleet.root, 'events.jsonl'),
    event_return_whitelist: ['salt/job/*'],
    event_return_blacklist: ['*/publish'],
    master_job_cache: 'sqlite3',
    'sqlite3.database': file('master'),
  });
  fleet.write('pillar/top.sls', "base: {'*': [db]}");
  fleet.write('pillar/db.sls', `alternative.sqlite3: {database: ${file('alternative')}}`);
  await fleet.startMaster();
  await fleet.join('web', 'brine', { 'sqlite3.database': file('web') });
});
afterAll(() => fleet.close());

it("gives a job to the minion's returner, the event returner and the job cache", async () => {
  expect(await fleet.salt(['web', 'test.echo', "it's", '--return', 'sqlite3'])).toEqual({ web: "it's" });
  const sql = `SELECT fun, id, fun_args, full_ret, success FROM salt_returns WHERE fun = 'test.echo'`;
  const row = ['test.echo', 'web', `["it's"]`, `"it's"`, '1'];
  expect([await awaitRows('web', sql), await awaitRows('master', sql)]).toEqual([[row], [row]]);
  const [[jid, load]] = rows('master', 'SELECT jid, load FROM jids ORDER BY jid');
  expect(JSON.parse(load)).toMatchObject({ jid, tgt: 'web', fun: 'test.echo', ret: 'sqlite3' });
  expect(await awaitRows('master', `SELECT tag, master_id FROM salt_events WHERE tag LIKE '%${jid}%'`, 2)).toEqual([
    [`salt/job/${jid}/new`, 'boss_master'],
    [`salt/job/${jid}/ret/web`, 'boss_master'],
  ]);
  await waitFor('the file', () => readTextIfExists(join(fleet.root, 'events.jsonl'))?.includes(`${jid}/ret/web`));
});

it('finds in the job cache what another master has stored there', async () => {
  const jid = '20200102030405000001';
  const database = new Sqlite(file('master'));
  database.exec(`PRAGMA busy_timeout = 5000;
    INSERT INTO jids VALUES ('${jid}', '{"fun": "test.echo", "tgt": "old"}');
    INSERT INTO salt_returns VALUES ('test.echo', '${jid}', 'old', NULL, '', '"from before"', '1')`);
  database.close();
  expect(await fleet.runner(['jobs.lookup_jid', jid])).toEqual({ old: 'from before' });
  const targets = async (...more: string[]) =>
    Object.values<{ Target: string }>(await fleet.runner(['jobs.list_jobs', 'search_function=test.echo', ...more])).map(
      (job) => job.Target,
    );
  expect([await targets(), await targets('ext_source=local_cache')]).toEqual([['old', 'web'], ['web']]);
});

it('takes an alternative config from pillar, and lets --return_kwargs override it', async () => {
  const args = ['web', 'test.ping', '--return', 'sqlite3', '--return_config', 'alternative'];
  await fleet.salt(args);
  await fleet.salt([...args, '--return_kwargs', `{database: ${file('kwargs')}}`]);
  const sql = 'SELECT fun FROM salt_returns';
  expect([await awaitRows('kwargs', sql), await awaitRows('alternative', sql)].flat(2)).toEqual([
    'test.ping',
    'test.ping',
  ]);
});

it('does not run a job whose returner is misspelt, and says so in its result', async () => {
  const marker = join(fleet.root, 'ran');
  const { stdout, status } = await fleet.run('salt', ['web', 'cmd.run', `touch ${marker}`, '--return', 'sqlite']);
  expect(stdout).toContain("'sqlite' is not a returner that Brine has. Did you mean 'sqlite3'?");
  const call = await fleet.saltCall('web', ['--local', 'cmd.run', `touch ${marker}`, '--return', 'sqlite']);
  expect(call.stderr).toContain("Did you mean 'sqlite3'?");
  expect([status, call.status, existsSync(marker)]).toEqual([1, 1, false]);
});

it('keeps results through an outage and a crash of the minion, in order', async () => {
  const args = ['--return', 'sqlite3', '--return_kwargs', `{database: ${file('absent/late')}}`];
  await fleet.salt(['web', 'test.echo', 'one', ...args]);
  await fleet.event('salt/minion/web/returner/sqlite3/down');
  const call = await fleet.saltCall('web', ['test.echo', 'two', ...args]);
  expect([call.status, call.stderr]).toEqual([0, expect.stringContaining('does not have this result yet')]);
  await fleet.minions.get('web')?.stop('SIGKILL');
  mkdirSync(join(fleet.root, 'absent'));
  fleet.startMinion('web');
  expect(await awaitRows('absent/late', 'SELECT full_ret FROM salt_returns', 2)).toEqual([['"one"'], ['"two"']]);
});

it('lets salt-call catch up by itself where no minion runs', async () => {
  fleet.configureMinion('alone', { return: 'sqlite3', file_client: 'local', sqlite3: { database: file('later/a') } });
  expect((await fleet.saltCall('alone', ['test.echo', 'one', '--strict'])).status).toBe(1);
  mkdirSync(join(fleet.root, 'later'));
  for (const word of ['two', 'three']) expect((await fleet.saltCall('alone', ['test.echo', word])).stderr).toBe('');
  expect(rows('later/a', 'SELECT full_ret FROM salt_returns').flat()).toEqual(['"one"', '"two"', '"three"']);
});

it('has minions write to ext_job_cache, and the master only the load', async () => {
  await fleet.master?.stop();
  fleet.configureMaster({ auto_accept: true, ext_job_cache: 'sqlite3', 'sqlite3.database': file('web') });
  await fleet.startMaster();
  await fleet.answering(['web']);
  await fleet.salt(['web', 'test.echo', 'outside']);
  const [[jid], ...repeats] = await awaitRows(
    'web',
    `SELECT jid FROM salt_returns JOIN jids USING (jid) WHERE full_ret = '"outside"'`,
  );
  expect([await fleet.runner(['jobs.lookup_jid', jid, 'ext_source=sqlite3']), repeats]).toEqual([
    { web: 'outside' },
    [],
  ]);
});

it('does not start a daemon whose returner is misspelt or lacks a setting', async () => {
  const other = await Fleet.create({ event_return: 'pgjson' });
  onTestFinished(() => other.close());
  expect((await other.run('salt-master', [])).stderr).toContain("'event_return': 'pgjson' is not a returner");
  other.configureMaster({ master_job_cache: 'sqlite3' });
  expect((await other.run('salt-master', [])).stderr).toContain("The option 'sqlite3.database' is missing");
  const { status, stderr } = await other.startMinion('db', 'brine', { return: ['sqlit3'] }).ended;
  expect([status, stderr]).toEqual([1, expect.stringContaining("'return': 'sqlit3' is not a returner")]);
});
