import { copyFileSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Dict, dict, Float, repr, Tuple } from '@brine/values';
import Sqlite from 'libsql';
import { expect, it, onTestFinished } from 'vitest';
import { backUpStore, isValidMinionId, KeyStore, loadIdentity, openStore, restoreStore } from '../src/index.ts';
import { job, result, storeContract } from './contract.ts';

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'store-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return { folder, opts: dict({ cachedir: folder }), file: join(folder, 'brine.sqlite') };
}

storeContract(() => scratch().opts);

it('keeps its files from other users', async () => {
  const { opts, file } = scratch();
  const store = await openStore(opts);
  await store.addJob(job('1'));
  expect([file, `${file}-wal`].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o600]);
  store.close();
});

it('opens a store of format 1, whole', async () => {
  const { opts, file } = scratch();
  copyFileSync(join(__dirname, '../../../fixtures/store/format-1.sqlite'), file);
  const store = await openStore(opts);
  const [[minion], [returned], stored] = [await store.minions(), await store.returns('1'), await store.job('1')];
  expect([repr(stored?.load ?? null), stored?.minions]).toEqual(["{'fun': 'test.ping'}", ['a']]);
  expect(repr(returned.result)).toBe(
    repr(dict({ return: new Dict([[80, new Tuple([new Float(1), 2n ** 70n, Buffer.of(255)])]]) })),
  );
  expect(await store.deliveries.of('1')).toEqual([
    { minion: 'b', deadline: 4102444800000, isTaken: true, isExpired: false },
  ]);
  expect([...(await store.documents.all('kind'))]).toEqual([['key', { a: [1] }]]);
  expect([minion.protocol, repr(minion.grains ?? null), minion.pillar]).toEqual([3, "{'os': 'Debian'}", undefined]);
  store.close();
});

it('refuses a newer format and a damaged file, and changes neither', async () => {
  const [newer, damaged] = [scratch(), scratch()];
  const database = new Sqlite(newer.file);
  database.exec('PRAGMA user_version = 99');
  database.close();
  await expect(openStore(newer.opts)).rejects.toThrow('it has format 99');
  writeFileSync(damaged.file, 'x'.repeat(5000));
  await expect(openStore(damaged.opts)).rejects.toThrow(`Cannot open the store ${damaged.file}`);
  expect(readFileSync(damaged.file, 'utf8')).toBe('x'.repeat(5000));
});

it('prunes a large job a few returns at a time, and keeps one that still waits for a minion', async () => {
  const store = await openStore(scratch().opts);
  const later = Date.now() + 60_000;
  await Promise.all([store.addJob(job('1')), store.addJob(job('2'), later + 1)]);
  const large = { ...result('1', 'a'), result: dict({ return: 'x'.repeat(5_000_000) }) };
  await Promise.all([large, ...[...'bcdef'].map((id) => result('1', id))].map((each) => store.addReturn(each)));
  const steps = [];
  do steps.push(await store.pruneJobs(later, 4));
  while (steps.at(-1));
  expect([steps, (await store.jobs()).map(({ jid }) => jid)]).toEqual([[1, 4, 2, 0], ['2']]);
  store.close();
});

it('restores a store that a killed master left, with what its write-ahead log holds', async () => {
  const [old, left, fresh] = [scratch(), scratch(), scratch()];
  const running = await openStore(old.opts);
  await running.addJob(job('1'));
  for (const suffix of ['', '-wal']) copyFileSync(old.file + suffix, left.file + suffix);
  running.close();
  restoreStore(fresh.file, left.file);
  const restored = await openStore(fresh.opts);
  expect((await restored.jobs()).map(({ jid }) => jid)).toEqual(['1']);
  restored.close();
  expect(() => backUpStore(fresh.file, join(old.folder, 'no/such'))).toThrow(`Cannot write to ${old.folder}/no:`);
});

it('keeps ids from naming anything but a key file', () => {
  const bad = ['', '.', '..', '../x', 'a/b', 'a\\b', 'a\0', 'a\nb', '.hidden', 'x'.repeat(256), 5, null];
  expect(bad.filter(isValidMinionId)).toEqual([]);
  expect(['web-1.example.com', 'é 1', '__proto__'].every(isValidMinionId)).toBe(true);
  expect(() => new KeyStore(scratch().folder).write('pending', '../x', 'key')).toThrow('not a valid minion id');
});

it('creates a private key for its owner only, even with umask 000, and then keeps it', () => {
  const pki = join(scratch().folder, 'pki');
  const umask = process.umask(0);
  const first = loadIdentity(pki, 'minion', 2048);
  process.umask(umask);
  expect([pki, join(pki, 'minion.pem')].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o400]);
  expect(loadIdentity(pki, 'minion', 2048).publicPem).toBe(first.publicPem);
  writeFileSync(join(pki, 'minion.pub'), 'junk');
  expect(() => loadIdentity(pki, 'minion', 2048)).toThrow('is not the public half');
});
