import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { ReturnerName } from '@brine/returners';
import { dict, type Fields, Float } from '@brine/values';
import { createClient } from '@redis/client';
import Sqlite from 'libsql';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import type { SaltRelease } from '../support/paths.ts';
import { configOf, delivered, documentedSchema, EVENT, LOAD, RESULTS, ReturnerBench } from '../support/returners.ts';
import { installed, POSTGRES_PASSWORD, Server, startMariadb, startPostgres } from '../support/servers.ts';

const bench = new ReturnerBench();
let postgres: Awaited<ReturnType<typeof startPostgres>>;
let mariadb: Awaited<ReturnType<typeof startMariadb>>;

beforeAll(async () => {
  postgres = await startPostgres();
  mariadb = await startMariadb();
});
afterAll(() => Promise.all([bench.close(), postgres?.close(), mariadb?.close()]));

const JID = LOAD.get('jid') as string;
const TABLES = ['jids', 'salt_returns', 'salt_events'];
const DROP = `DROP TABLE IF EXISTS ${TABLES.flatMap((table) => [table, `${table}_archive`]).join(', ')}`;
const event = (tag: string, data: Fields = {}) => ({ tag, data: dict(data) });

const saltCalls = (name: string, withEvents = true) => [
  [`${name}.save_load`, JID, LOAD],
  ...RESULTS.map((result) => [`${name}.returner`, result]),
  ...(withEvents ? [[`${name}.event_return`, [EVENT]]] : []),
];

async function writeAll(name: ReturnerName, config: Fields, withEvents = true) {
  expect([await bench.load(name, config), await bench.results(name, config)]).toEqual([delivered(1), delivered(2)]);
  if (withEvents) expect(await bench.events(name, config)).toEqual(delivered(1));
}

function sqlServer(name: ReturnerName) {
  const { settings, query } = name === 'mysql' ? mariadb : postgres;
  return { query, config: configOf(name, { ...settings, passwd: settings.pass }) };
}

it.each<[ReturnerName, SaltRelease]>([
  ['pgjsonb', '3008'],
  ['postgres', '3008'],
  ['mysql', '3006'],
])("%s writes and reads the rows that Salt %s does, in Salt's tables and in its own", async (name, release) => {
  const { query, config } = sqlServer(name);
  const takeRows = async () => {
    const rows = await Promise.all(TABLES.map((table) => query(`SELECT * FROM ${table}`)));
    await query(DROP);
    if (name !== 'mysql') await query('DROP SEQUENCE IF EXISTS seq_salt_events_id');
    const isRecent = (time: unknown) => Math.abs(Date.now() - Number(time)) < 120_000;
    return rows.flat().map((row) => ({ ...row, alter_time: isRecent(row.alter_time) }));
  };
  const schema = await documentedSchema(release, name);
  await query(schema);
  const queries = [['get_jid', JID], ['get_jids'], ['get_minions']];
  const reads = queries.map(([fun, ...args]) => [`${name}.${fun}`, ...args]);
  const [byJid, jobs, minions] = (await bench.salt(release, config, [...saltCalls(name), ...reads])).slice(-3);
  const ask = (query: string, argument = '') => bench.task('query', name, config, { query, argument });
  expect([await ask('get_jid', JID), await ask('get_fun', 'test.arg')]).toEqual([byJid, byJid]);
  expect([Object.keys(await ask('get_jids')), await ask('get_minions')]).toEqual([Object.keys(jobs), minions.sort()]);
  expect(await ask('get_load', JID)).toMatchObject({ jid: JID, fun: 'test.arg' });
  const theirs = await takeRows();
  expect(theirs).toHaveLength(4);
  await query(schema);
  await writeAll(name, config);
  expect(await takeRows()).toEqual(theirs);
  await writeAll(name, config);
  expect(await takeRows()).toEqual(theirs);
});

it('sqlite3 writes the rows that Salt does', async () => {
  const path = join(bench.folder, 'salt.db');
  const config = configOf('sqlite3', { database: path, timeout: 5 });
  const schema = await documentedSchema('3006', 'sqlite3_return');
  const rowsAfter = async (write: () => Promise<unknown>) => {
    const database = new Sqlite(path);
    database.exec(schema);
    await write();
    const rows = ['jids', 'salt_returns'].flatMap((table) => database.prepare(`SELECT * FROM ${table}`).all([]));
    database.close();
    rmSync(path);
    return rows.map((row) => JSON.stringify(row).replace(/\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d{6})?/, 'DATE'));
  };
  const theirs = await rowsAfter(() => bench.salt('3006', config, saltCalls('sqlite3', false)));
  expect(theirs).toHaveLength(3);
  expect(await rowsAfter(() => writeAll('sqlite3', config, false))).toEqual(theirs);
});

it('redis writes the keys that Salt does', async () => {
  const server = await Server.create();
  onTestFinished(() => server.close());
  const args = ['--bind', '127.0.0.1', '--port', `${server.port}`, '--save', '', '--requirepass', 'planted'];
  await server.start(installed('/usr/bin/redis-server', 'redis-server'), args, () => /Ready to/.test(server.output));
  const address = { host: '127.0.0.1', port: server.port };
  const client = await createClient({ socket: address, password: 'planted', database: 2 }).connect();
  const takeKeys = async () => {
    const read = { string: client.get, hash: client.hGetAll, set: client.sMembers } as never;
    const keys = (await client.keys('*')).sort().map(async (key) => {
      const value = await (read[await client.type(key)] as () => unknown).call(client, key as never);
      return [key, Array.isArray(value) ? value.sort() : value, (await client.ttl(key)) > 3000];
    });
    return Promise.all(keys).finally(() => client.flushDb());
  };
  const config = configOf('redis', { ...address, db: '2', password: 'planted' });
  const reads = [['redis.get_jid', JID], ['redis.get_fun', 'test.arg'], ['redis.get_jids']];
  const [byJid, byFun, jobs] = (await bench.salt('3006', config, [...saltCalls('redis', false), ...reads])).slice(-3);
  const ask = (query: string, argument = '') => bench.task('query', 'redis', config, { query, argument });
  expect([await ask('get_jid', JID), await ask('get_fun', 'test.arg')]).toEqual([byJid, byFun]);
  expect(Object.keys(await ask('get_jids'))).toEqual(Object.keys(jobs));
  expect(await ask('get_load', JID)).toMatchObject({ jid: JID, fun: 'test.arg' });
  const theirs = await takeKeys();
  await writeAll('redis', config, false);
  expect([theirs.length, await takeKeys()]).toEqual([6, theirs]);
  client.destroy();
  expect((await bench.results('redis', { ...config, 'redis.password': 'wrong' })).fault).toContain('WRONGPASS');
});

it.each<ReturnerName>(['pgjsonb', 'mysql'])(
  '%s sets aside what it can never take, and stores the rest',
  async (name) => {
    const { query, config } = sqlServer(name);
    await query(DROP);
    const quoted = "\\'); DELETE FROM salt_events; --";
    const odd = event('odd', { text: 'a\0b😀', bytes: Buffer.of(255), nan: new Float(Number.NaN) });
    const bad = [event('t'.repeat(256)), ...(name === 'mysql' ? [event('huge', { x: 'x'.repeat(2 ** 20) })] : [])];
    const { done, rejections, fault } = await bench.events(name, config, [event('first'), ...bad, odd, event(quoted)]);
    expect([done, rejections.length, fault]).toEqual([3 + bad.length, bad.length, undefined]);
    const rows = await query('SELECT tag, data FROM salt_events ORDER BY id');
    expect(rows.map(({ tag }) => tag)).toEqual(['first', 'odd', quoted]);
    const text = name === 'mysql' ? 'a\0b😀' : 'a\ufffdb😀';
    expect(name === 'mysql' ? JSON.parse(rows[1].data) : rows[1].data).toEqual({ text, bytes: '\ufffd', nan: 'NaN' });
    expect(readFileSync(join(bench.folder, `rejected/${name}.jsonl`), 'utf8')).toContain(bad[0].tag);
  },
);

it.each<ReturnerName>(['pgjsonb', 'mysql'])(
  '%s archives the jobs that are older than keep_jobs_seconds',
  async (name) => {
    const { query, config } = sqlServer(name);
    await query(DROP);
    const own = (jid: string) => [
      event(`salt/job/${jid}/ret/web`, { jid, id: 'web', tgt: 'web', fun: 'f', return: 1 }),
    ];
    await bench.events(name, config, own('1'), 'jobs', Date.now() - 3_700_000);
    await bench.events(name, config, own('2'), 'jobs');
    await bench.task('prune', name, config, { archive: true });
    const jids = ['jids', 'salt_returns', 'jids_archive', 'salt_returns_archive'].map((t) =>
      query(`SELECT jid FROM ${t}`),
    );
    expect((await Promise.all(jids)).flat().map(({ jid }) => jid)).toEqual(['2', '2', '1', '1']);
  },
);

it("checks each server's certificate, and keeps passwords out of its errors", async () => {
  const fault = async (name: ReturnerName, more: Fields) =>
    (await bench.events(name, { ...sqlServer(name).config, ...configOf(name, more) })).fault;
  expect(await fault('pgjsonb', { sslmode: 'verify-full' })).toContain('self-signed');
  expect(await fault('pgjsonb', { sslrootcert: mariadb.cert })).toMatch(/certificate/);
  expect(await fault('pgjsonb', { sslrootcert: postgres.cert, host: 'localhost' })).toContain('does not match');
  expect(await fault('pgjsonb', { sslrootcert: postgres.cert })).toBeUndefined();
  expect(await fault('pgjsonb', { sslmode: 'require' })).toBeUndefined();
  expect(await fault('mysql', { ssl_ca: postgres.cert })).toMatch(/certificate/);
  expect(await fault('mysql', { ssl_ca: mariadb.cert })).toBeUndefined();
  const refusals = [
    await fault('pgjsonb', { pass: `${POSTGRES_PASSWORD}2` }),
    await fault('mysql', { pass: 'planted' }),
  ];
  expect(refusals).toEqual([expect.stringContaining('authentication failed'), expect.stringContaining('denied')]);
  expect(refusals.join()).not.toContain('planted');
});
