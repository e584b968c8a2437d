import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { KeyStore, moveToCluster, openClusterTables, openStore, type PostgresStore, type Store } from '@brine/store';
import { dict } from '@brine/values';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { ALL, entry, job, result } from '../../packages/store/test/contract.ts';
import { ApiFleet } from '../support/api.ts';
import { launchChromium } from '../support/console.ts';
import { Fleet } from '../support/fleet.ts';
import { ROOT } from '../support/paths.ts';
import { POSTGRES_PASSWORD, startPostgres } from '../support/servers.ts';

let database: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  database = await startPostgres();
});
afterAll(() => database.close());

async function contentsOf(store: Store) {
  const jids = (await store.jobs()).map(({ jid }) => jid);
  const cursors = await store.log.cursors();
  const unread = await Promise.all(cursors.map(({ stream, seq }) => store.log.read(stream, seq, ALL)));
  return {
    jobs: await Promise.all(
      jids.map((jid) =>
        Promise.all([store.job(jid), store.returns(jid), store.returnCounts(jid), store.deliveries.of(jid)]),
      ),
    ),
    rest: [await store.minions(), await store.documents.all('kind'), await store.token('hash')],
    unread: unread.map((entries) => entries.map(({ seq: _, ...rest }) => rest)),
  };
}

it('copies every kind of record, all or nothing, and only once', async () => {
  const fleet = await Fleet.create();
  onTestFinished(() => fleet.close());
  const path = fleet.write('brine.sqlite', readFileSync(join(ROOT, 'fixtures/store/format-1.sqlite')));
  const source = await openStore(dict({ cachedir: fleet.root }));
  const target = (await openStore(dict({ store_url: database.url, cluster_id: 'records' }))) as PostgresStore;
  onTestFinished(async () => void (await Promise.all([source.close(), target.close()])));
  await Promise.all([source.addJob(job('2')), source.addToken('hash', Date.now() + 600_000.5, dict({ name: 'a' }))]);
  await Promise.all([...Array(1100).keys()].map((index) => source.addReturn(result('2', `m${index}`))));
  await source.addReturn({ ...result('2', 'large'), result: dict({ return: 'x'.repeat(9_000_000), retcode: 1 }) });
  for (const name of ['behind', 'less behind']) {
    await source.log.append([entry(`before ${name}`)]);
    await source.log.follow('s', name);
  }
  await source.log.append([entry('unread')]);

  const [tables, keys] = [await openClusterTables(target.postgres), new KeyStore(join(fleet.root, 'pki'))];
  keys.write('accepted', 'web', 'its key');
  const theirs = { id: 'web', before: {}, after: { accepted: 'another key' } };
  await tables.keys.edit([theirs], undefined);
  const move = () => moveToCluster(target.postgres, { path, masterId: 'm', keys, place: (kind, key) => [kind, key] });
  await expect(move()).rejects.toThrow("for 1 of this master's minions: web");
  expect(await target.jobs()).toEqual([]);

  await tables.keys.edit([{ id: 'web', before: theirs.after, after: {} }], undefined);
  expect((await move()).added).toMatchObject({ jobs: 2, returns: 1102, keys: 1 });
  expect(await contentsOf(target)).toEqual(await contentsOf(source));
  while (await source.log.trim(100));
  while (await target.log.trim(100));
  expect(await target.log.bytes()).toBe(await source.log.bytes());

  await target.removeToken('hash');
  expect([await move(), await target.token('hash')]).toEqual([
    { movedAt: expect.any(Number), added: {}, kept: {} },
    undefined,
  ]);
  const damaged = fleet.write('damaged', 'x'.repeat(5000));
  const attempt = moveToCluster(target.postgres, {
    path: damaged,
    masterId: 'm',
    keys,
    place: (kind, key) => [kind, key],
  });
  await expect(attempt).rejects.toThrow(`Cannot use the store ${damaged}:`);
  expect(readdirSync(fleet.root).filter((name) => name.includes('moving'))).toEqual([]);
});

it('makes a single master the first of a cluster, which the console then shows', async () => {
  const api = await ApiFleet.create({ auto_accept: true });
  const [{ fleet }, second] = [api, await Fleet.create()];
  onTestFinished(async () => void (await Promise.all([fleet.close(), second.close()])));
  const [, singleApi] = await Promise.all([fleet.startMaster(), api.startApi()]);
  await fleet.join('web', 'brine', { grains: { role: 'web' } });
  const token = await api.tokenOf('admin');
  const { web } = await fleet.salt(['web', 'test.echo', 'before']);
  const jid = `${(await fleet.event(/\/ret\/web$/, (data) => data.get('fun') === 'test.echo')).get('jid')}`;
  const fault = async (...args: string[]) => {
    const { status, stdout, stderr } = await fleet.run('salt-run', args);
    return status === 0 ? '' : stdout + stderr;
  };
  expect([web, await fault('store.move_to_cluster')]).toEqual(['before', expect.stringContaining("Put 'store_url'")]);

  // The manual's role, which is no superuser.
  const setUp = /```sql\n(.*?)\n```/s.exec(readFileSync(join(ROOT, 'docs/store.md'), 'utf8'))?.[1] ?? '';
  for (const line of setUp.split('\n')) await database.query(line.replace("'PASSWORD'", `'${POSTGRES_PASSWORD}'`));
  const shared = {
    store_url: `postgresql://brine:${POSTGRES_PASSWORD}@127.0.0.1:${database.settings.port}/brine`,
    cluster_id: 'moved',
    health: { alerts: { low_disk: false } },
  };
  api.configure(shared);
  expect(await fault('store.move_to_cluster')).toContain('Stop the master first');
  await Promise.all([fleet.master?.stop('SIGKILL'), singleApi.stop()]);
  const files = ['', '-wal'].map((suffix) => join(fleet.masterDir, `cache/brine.sqlite${suffix}`));
  const bytes = () => files.filter(existsSync).map((file) => readFileSync(file).toString('base64'));
  const before = bytes();
  const report = await fleet.runner(['store.move_to_cluster']);
  expect(report).toMatchObject({
    added: { keys: 1, minions: 1, tokens: 1 },
    to: expect.stringContaining('brine:***@'),
  });
  expect(bytes().join() === before.join()).toBe(true);

  second.configureMaster({ ...shared, id: 'second' });
  for (const file of ['pki/master.pem', 'pki/master.pub']) {
    second.write(`master/${file}`, readFileSync(join(fleet.masterDir, file)));
  }
  await Promise.all([fleet.startMaster(), second.startMaster()]);
  await second.answering(['web']);
  expect(await second.runner(['jobs.lookup_jid', jid])).toEqual({ web: 'before' });
  expect(await second.runner(['store.check'])).toMatchObject({ schema: 'brine_moved', formats: { store: 1 } });
  expect(await fault('store.backup', join(fleet.root, 'backup'))).toContain('Use pg_dump');

  const [browser] = await Promise.all([launchChromium(), api.startApi()]);
  onTestFinished(() => browser.close());
  const values = await (await api.send({ post: '/', token, json: [{ client: 'wheel', fun: 'config.values' }] })).text();
  expect([values.includes('brine:***@'), values.includes(POSTGRES_PASSWORD)]).toEqual([true, false]);
  const page = await browser.newPage();
  await page.goto(`${api.url}/console/`);
  await page.getByLabel('User').fill('admin');
  await page.getByLabel('Password').fill('admin-pw');
  await page.locator('button:enabled').click();
  const row = (text: RegExp) =>
    page.getByRole('region', { name: 'Masters' }).getByRole('row').filter({ hasText: text }).waitFor();
  await Promise.all([row(/boss_master this one\s*Healthy\s*1/), row(/second\s*Healthy\s*0/)]);
  await page.getByText('test.ping').first().waitFor();
  await second.master?.stop('SIGKILL');
  // Other tests wait for `cluster_timeout` itself.
  await database.query("UPDATE brine_moved.cluster_members SET seen_at = seen_at - 60000 WHERE id = 'second'", 'brine');
  await row(/second\s*Down/);
});
