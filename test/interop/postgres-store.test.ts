import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  hideStorePassword,
  isFencedOff,
  Leases,
  openPostgres,
  openStore,
  type PostgresStore,
  StoreUnavailable,
} from '@brine/store';
import { dict, repr } from '@brine/values';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { ALL, entry, job, result, storeContract } from '../../packages/store/test/contract.ts';
import { freePort } from '../support/fleet.ts';
import { ROOT } from '../support/paths.ts';
import { startRelay } from '../support/relay.ts';
import { POSTGRES_PASSWORD, startPostgres } from '../support/servers.ts';
import { waitFor } from '../support/wait.ts';

let database: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  database = await startPostgres();
});
afterAll(() => database.close());

let clusters = 0;
const fresh = (url = database.url) => dict({ store_url: url, cluster_id: `Test-${++clusters}` });

async function open(opts = fresh()) {
  const store = (await openStore(opts)) as PostgresStore;
  onTestFinished(() => store.close());
  return store;
}

storeContract(fresh);

describe('the schema', () => {
  it('is created once by masters that start together, and apart for each cluster', async () => {
    const opts = fresh();
    const [one, two, , , stranger] = await Promise.all([open(opts), open(opts), open(opts), open(opts), open()]);
    await one.addJob(job('1'));
    expect([await two.job('1'), await stranger.job('1')]).toEqual([job('1'), undefined]);
  });

  it('opens in format 1, whole', async () => {
    await database.query(readFileSync(join(ROOT, 'fixtures/store/postgres-store-1.sql'), 'utf8'));
    const store = await open(dict({ store_url: database.url, cluster_id: 'sample' }));
    const [[minion], [returned]] = [await store.minions(), await store.returns('1')];
    expect([repr(minion.grains ?? null), repr(returned.result)]).toEqual([
      "{'os': 'Debian'}",
      "{'return': {80: (1.0, 1180591620717411303424, b'\\xff')}}",
    ]);
    expect(await store.deliveries.of('1')).toMatchObject([{ minion: 'b', isTaken: true }]);
    expect(await store.documents.get('kind', 'key')).toEqual({ a: [1] });
  });

  it('takes each step once, whole or not at all, and refuses a newer format', async () => {
    const { postgres } = await open();
    const steps = ['CREATE TABLE t (n int)', 'INSERT INTO t VALUES (1)'];
    await postgres.migrate('part', steps.slice(0, 1));
    await expect(postgres.migrate('part', [...steps, 'nonsense'])).rejects.toThrow('syntax error');
    await Promise.all([postgres.migrate('part', steps), postgres.migrate('part', steps)]);
    expect(await postgres.query('SELECT n FROM t')).toEqual([{ n: 1 }]);
    await expect(postgres.migrate('part', steps.slice(0, 1))).rejects.toThrow("its 'part' tables have format 2");
  });
});

describe('the connection', () => {
  const isEncrypted = async (parameters: string, url = database.url) => {
    const postgres = await openPostgres(fresh(`${url}?${parameters}`));
    const rows = postgres.query<{ ssl: boolean }>('SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()');
    return (await rows.finally(() => postgres.close()))[0].ssl;
  };

  it('follows sslmode', async () => {
    const [root, byName] = [`sslrootcert=${database.cert}`, database.url.replace('127.0.0.1', 'localhost')];
    const modes = ['sslmode=disable', 'sslmode=prefer', 'sslmode=require', `sslmode=verify-full&${root}`];
    expect(await Promise.all(modes.map((mode) => isEncrypted(mode)))).toEqual([false, true, true, true]);
    expect(await isEncrypted(`sslmode=verify-ca&${root}`, byName)).toBe(true);
    await expect(isEncrypted(root, byName)).rejects.toThrow("does not match certificate's altnames");
    await expect(isEncrypted('sslmode=verify-full')).rejects.toThrow('self-signed certificate');
  });

  it('works from the URL as shown, tries each host, and tells of a wrong password without it', async () => {
    const shown = hideStorePassword(database.url.replace('@', `@127.0.0.1:${await freePort()},`));
    expect(shown).not.toContain(POSTGRES_PASSWORD);
    expect(await (await open(fresh(shown))).jobs()).toEqual([]);
    const error = await openStore(fresh(database.url.replace('secret', 'wrong'))).catch((error) => error);
    expect(error.message).toMatch(/^Cannot open the store postgresql:\/\/salt:\*\*\*@.*password authentication failed/);
    expect(error).not.toBeInstanceOf(StoreUnavailable);
  });

  it('passes over a server that takes no writes, and does not let one lose commits', async () => {
    for (const [name, setting] of [
      ['frozen', 'default_transaction_read_only = on'],
      ['hasty', 'synchronous_commit = off'],
    ]) {
      await database.query(`CREATE DATABASE ${name}`);
      await database.query(`ALTER DATABASE ${name} SET ${setting}`);
    }
    await expect(open(fresh(database.url.replace(/salt$/, 'frozen')))).rejects.toThrow('takes no writes');
    const { postgres } = await open(fresh(database.url.replace(/salt$/, 'hasty')));
    expect(await postgres.query('SHOW synchronous_commit')).toEqual([{ synchronous_commit: 'on' }]);
  });

  it('notices a silent partition, refuses at once while it lasts, and recovers', async () => {
    const relay = await startRelay(database.settings.port);
    onTestFinished(relay.close);
    const opts = fresh();
    const near = await open(opts);
    const far = await open(opts.copy().set('store_url', database.url.replace(/:\d+\//, `:${relay.port}/`)));
    const faults: string[] = [];
    far.onFault(({ kind }) => faults.push(kind));
    let seen = 0;
    far.postgres.watch('log', 3_600_000, async () => {
      seen = (await far.log.read('s', 0, ALL)).length;
    });
    await near.log.append([entry('by a wake-up')]);
    await waitFor('the wake-up', () => seen === 1);
    relay.cut();
    await expect(far.addJob(job('1'))).rejects.toThrow('no answer in 4 s');
    await expect(far.jobs()).rejects.toBeInstanceOf(StoreUnavailable);
    expect(faults).toContain('away');
    await near.log.append([entry('whose wake-up is lost')]);
    relay.mend();
    await waitFor('the recovery', () => seen === 2);
    expect([far.postgres.fault, await far.addJob(job('1'))]).toEqual([undefined, true]);
  });
});

describe('concurrent commits', () => {
  /** Holds up the commit of each row of `table` that meets `condition`, until the function that it gives is called. */
  async function stall({ postgres }: PostgresStore, table: string, condition: string) {
    await postgres.query(`
      CREATE TABLE gate (); CREATE SEQUENCE arrived;
      CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        PERFORM nextval('arrived');
        WHILE NOT EXISTS (SELECT FROM gate) LOOP PERFORM pg_sleep(0.01); END LOOP;
        RETURN NULL;
      END $$;
      CREATE TRIGGER stall AFTER INSERT ON ${table} FOR EACH ROW WHEN (${condition}) EXECUTE FUNCTION stall()`);
    return {
      reached: () =>
        waitFor('the write', async () => (await postgres.query('SELECT FROM arrived WHERE is_called')).length),
      release: () => postgres.query('INSERT INTO gate DEFAULT VALUES'),
    };
  }

  it('never show a later entry of the log before an earlier one', async () => {
    const opts = fresh();
    const [slow, quick] = [await open(opts), await open(opts)];
    await slow.addJob(job('1'));
    const gate = await stall(slow, 'log', "new.tag = 'slow'");
    const writes: Promise<unknown>[] = [slow.addReturn(result('1', 'a'), [entry('slow')])];
    await gate.reached();
    let isDone = false;
    writes.push(quick.log.append([entry('quick')]).then(() => (isDone = true)));
    const waiting = "SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock'";
    await waitFor('the second write', async () => isDone || (await database.query(waiting)).length);
    expect(await quick.log.read('s', 0, ALL)).toEqual([]);
    await Promise.all([gate.release(), ...writes]);
    expect(await quick.log.read('s', 0, ALL)).toMatchObject([{ tag: 'slow' }, { tag: 'quick' }]);
  });

  it('never hide a document from a reader of changes', async () => {
    const opts = fresh();
    const [slow, quick] = [await open(opts), await open(opts)];
    const read = quick.documents.reader('k');
    const gate = await stall(slow, 'documents', "new.key = 'slow'");
    const write = slow.documents.put('k', 'slow', 1);
    await gate.reached();
    await quick.documents.put('k', 'quick', 2);
    expect([...(await read())]).toEqual([['quick', 2]]);
    await Promise.all([gate.release(), write]);
    expect((await read()).get('slow')).toBe(1);
    await waitFor('nothing to be read again', async () => (await read()).size === 0);
  });
});

it('gives a lease to one master, moves it once it has lapsed, and fences the old holder off', async () => {
  const store = await open();
  const [a, b, c] = ['a', 'b', 'c'].map((member) => new Leases(store.postgres, member));
  const claim = async (leases: Leases, forMs = 60_000, mayTakeOver = true) =>
    (await leases.claim(['duty'], forMs, mayTakeOver)).get('duty');
  const token = (await claim(a)) as number;
  expect([await claim(b), await claim(a, 0), await claim(b, 60_000, false)]).toEqual([undefined, token, undefined]);
  const { log, documents } = store.fenced(token);
  const cursor = { stream: 's', follower: 'f', seq: await log.follow('s', 'f') };
  await documents.put('k', '', 'while nobody else has it');

  const winners = (await Promise.all([claim(b), claim(c)])).filter(Boolean);
  expect([winners.length, winners.includes(token), await claim(a)]).toEqual([1, false, undefined]);
  const late = [log.advance({ ...cursor, seq: 9 }), documents.put('k', '', 'late'), documents.remove('k', '')];
  expect(await Promise.all(late.map((write) => write.catch(isFencedOff)))).toEqual([true, true, true]);
  expect([await log.cursors(), await documents.get('k', '')]).toEqual([[cursor], 'while nobody else has it']);

  await Promise.all([b.release(['duty']), c.release(['duty'])]);
  await claim(a, 60_000, false);
  expect(await b.held()).toEqual([{ name: 'duty', member: 'a' }]);
});
