import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { listBatches } from '@brine/client';
import { listDirIfExists } from '@brine/host';
import { loadIdentity } from '@brine/store';
import { dict } from '@brine/values';
import Sqlite from 'libsql';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Gitfs } from '../../packages/fileserver/src/git/gitfs.ts';
import { SerialMark } from '../../packages/minion/src/link/serial-mark.ts';
import { Fleet } from '../support/fleet.ts';
import { ROOT } from '../support/paths.ts';
import { waitFor } from '../support/wait.ts';

// The caches of a master that stopped, and of a minion that then finished some jobs and was killed.
const FIXTURE = join(ROOT, 'fixtures/store/cachedirs-1');
let fleet: Fleet;
const at = (path: string) => join(fleet.root, path);
const restore = (from: string, to: string) =>
  cpSync(join(FIXTURE, from), at(to), { recursive: true, verbatimSymlinks: true });

beforeAll(async () => {
  fleet = await Fleet.create({ keep_jobs_seconds: 0 });
  restore('master', 'master/cache');
  restore('minion', 'm1/cache');
  fleet.write('master/pki/minions/m1', loadIdentity(at('m1/pki'), 'minion', 2048).publicPem);
  await fleet.startMaster();
  await fleet.join('m1', 'brine', { sqlite3: { database: at('returns.db') } });
});
afterAll(() => fleet.close());

it("ends the jobs of a minion's journals", async () => {
  const returned = async (key: string, value: string) =>
    (await fleet.event(/^salt\/job\/\d+\/ret\/m1$/, (data) => data.get(key) === value)).get('return');
  const [finished, spooled] = ['20261225100447228919', '20261225100447369698'];
  expect([await returned('jid', finished), await returned('jid', spooled)]).toEqual([true, true]);
  expect(await returned('jid', '20261225100446806609')).toContain('its process ended along with the minion');
  expect(await returned('fun', 'cmd.run')).toContain('was interrupted');
  expect(await returned('schedule', 'tick')).toBe('scheduled');
  const left = () => ['journal', 'journal_scheduled'].flatMap((name) => listDirIfExists(at(`m1/cache/${name}`)));
  await waitFor('empty journals', () => left().length === 0);
});

it('gives a returner what the spool held, once', async () => {
  const database = new Sqlite(at('returns.db'));
  database.exec('PRAGMA busy_timeout = 5000');
  const rows = (sql: string) => database.prepare(sql).raw().all([]).flat();
  await waitFor('the table', () => rows('SELECT name FROM sqlite_master').includes('salt_returns'));
  await waitFor('the returns', () => rows('SELECT 1 FROM salt_returns').length >= 2);
  expect(rows('SELECT full_ret FROM salt_returns')).toEqual(['"spooled"', 'true']);
  database.close();
});

it('knows the failed states and the open alerts', async () => {
  const [failures, overview] = await Promise.all([fleet.runner(['jobs.failures']), fleet.runner(['health.overview'])]);
  expect(failures).toMatchObject([{ state: 'broken', minions: { m1: { comment: 'Failure!' } } }]);
  expect(overview.alerts).toContainEqual(expect.objectContaining({ subject: 'gitfs /srv/gone.git' }));
});

it('reads a batch, the copy of a git remote, and the latest publication', () => {
  const cachedir = at('master/cache');
  expect(listBatches(cachedir).map(({ summary }) => summary.get('fun'))).toEqual(['test.echo']);
  const git = dict({ fileserver_backend: ['gitfs'], gitfs_remotes: ['/srv/states.git'] });
  const gitfs = new Gitfs(fleet.masterOptions().update(git));
  for (const revision of [undefined, ...readdirSync(join(cachedir, 'brine-git/gitfs/revisions'))])
    expect(gitfs.view(revision).environments()).toEqual(['base', 'v1']);
  const mark = new SerialMark(dict({ cachedir: join(FIXTURE, 'minion') }));
  expect([7, 8].map((serial) => mark.advance('a shared key', serial))).toEqual([false, true]);
});
