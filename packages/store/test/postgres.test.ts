import { expect, it } from 'vitest';
import { hideStorePassword, parseStoreUrl } from '../src/postgres/address.ts';
import { Batches, MAX_QUEUED } from '../src/postgres/batches.ts';
import { fromText, toText } from '../src/postgres/columns.ts';
import type { Connection } from '../src/postgres/connection.ts';
import { MAX_WAITING, Pool, PoolFull } from '../src/postgres/pool.ts';
import { StoreUnavailable } from '../src/store.ts';

it("reads libpq's URLs, and shows them without the password", () => {
  const shown = hideStorePassword('postgres://u%40x:p%40:%25@[::1]:6,db,%2Frun%2Fpg/d%20b?sslmode=require');
  expect(shown).toBe('postgresql://u%40x:***@[::1]:6,db,%2Frun%2Fpg/d%20b?sslmode=require');
  expect(parseStoreUrl(shown)).toMatchObject({
    user: 'u@x',
    password: 'p@:%',
    database: 'd b',
    servers: [
      { host: '::1', port: 6 },
      { host: 'db', port: 5432 },
      { host: '/run/pg', port: 5432 },
    ],
  });
});

it.each([
  'mysql://u:planted@h/d',
  'postgresql://u:planted@h',
  'postgresql://u:a@planted@h/d',
  'postgresql://u:1/planted@h/d',
  'postgresql://u:planted%@h/d',
  'postgresql://u:planted/d',
  'postgresql://u:planted@h:70000/d',
  'postgresql://u@h/d?password=planted',
  'postgresql://u:planted@h/d?sslmode=yes',
])('refuses %s, and quotes none of it', (url) => {
  expect(() => parseStoreUrl(url)).toThrow(/^(?!.*planted)(?:must|can|has) /);
});

it('gets any text through a column that cannot hold a NUL', () => {
  const text = '\0a\uffff0\uffff\0';
  expect([toText(text).includes('\0'), fromText(toText(text))]).toEqual([false, text]);
});

it('commits a burst of writes together, and refuses what is beyond its bound', async () => {
  const sizes: number[] = [];
  const overflow = () => new StoreUnavailable('full');
  const batches = new Batches({ overflow }, async (writes) => void sizes.push(writes.length));
  const writes = [1, 1, MAX_QUEUED.bytes - 2, 1].map((bytes) => batches.add({ bytes }).catch(({ message }) => message));
  expect([await Promise.all(writes), sizes]).toEqual([[true, true, true, 'full'], [3]]);
  expect(await batches.add({ bytes: 1 })).toBe(true);
});

it('refuses a call when too many wait for a connection, but never an urgent one', async () => {
  const pool = new Pool(async () => ({ destroy() {} }) as unknown as Connection);
  const calls = [];
  while (pool.waiting < MAX_WAITING) calls.push(pool.use(() => new Promise(() => {})).catch(() => 'failed'));
  await expect(pool.use(async () => 1)).rejects.toBeInstanceOf(PoolFull);
  expect(await pool.use(async () => 1, true)).toBe(1);
  pool.reset(new Error('away'));
  expect(await calls.at(-1)).toBe('failed');
});
