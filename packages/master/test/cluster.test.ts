import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type KeyObject, parsePrivateKey } from '@brine/crypto';
import { Counters, Logger } from '@brine/host';
import type { FeedRow, FeedTable } from '@brine/store';
import { expect, it, vi } from 'vitest';
import { Batches, MAX_WAITING } from '../src/cluster/batches.ts';
import { shareEvents } from '../src/cluster/events.ts';
import { Feed, type Message } from '../src/cluster/feed.ts';
import { Outbox } from '../src/cluster/outbox.ts';
import { ClusterSecrets } from '../src/cluster/secrets.ts';

const fixture = (path: string) => JSON.parse(readFileSync(join(__dirname, '../../../fixtures', path), 'utf8'));
const secrets = new ClusterSecrets(parsePrivateKey(fixture('wire/recorded.json').keys.private) as KeyObject);

/** A feed over rows in memory, whose next write can be made to commit and then fail. */
function openFeed() {
  const [rows, heard, counters] = [[] as FeedRow[], [] as Message[], new Counters()];
  const state = { isUnconfirmed: false };
  const add = (messages: Buffer) =>
    rows.push({ seq: rows.length + 1, previous: rows.length, messages, keyIds: null, keySalt: null });
  const table: Pick<FeedTable, 'head' | 'append' | 'read'> = {
    head: async () => ({ uuid: '', seq: 0, keySalt: '', keyAgeMs: 0 }),
    read: async (after) => ({ rows: rows.slice(after), newest: rows.length, now: 0 }),
    async append(messages) {
      add(messages);
      if (!state.isUnconfirmed) return;
      state.isUnconfirmed = false;
      throw new Error('no answer');
    },
  };
  const feed = new Feed({ log: new Logger(() => {}), counters }, table as FeedTable, secrets);
  feed.on('note', (message) => heard.push(message));
  return { feed, rows, heard, counters, state, add };
}

it('notices a row that is missing between two others', async () => {
  const { feed, rows } = openFeed();
  const row = (seq: number) => ({ seq, previous: seq - 1, messages: null, keyIds: null, keySalt: null });
  rows.push(row(1), row(3));
  const restart = vi.fn(() => void rows.splice(0));
  await feed.begin();
  feed.follow({ restart });
  await feed.catchUp();
  expect(restart).toHaveBeenCalledOnce();
});

it('hands on a message once, though its row was written twice', async () => {
  const { feed, rows, heard, state } = openFeed();
  state.isUnconfirmed = true;
  feed.send('note', 'first');
  feed.send('of a later release', null);
  feed.send('note', 'second');
  await feed.outbox.written(10_000);
  await feed.catchUp();
  expect(rows).toHaveLength(2);
  expect(heard.map(({ body, serial }) => [body, serial])).toEqual([
    ['first', 1000],
    ['second', 1002],
  ]);
});

it("reads format 1, passes over a row that no member sealed, and derives format 1's keys", async () => {
  const sample = fixture('store/cluster-1.json');
  const { feed, heard, counters, add } = openFeed();
  const row = Buffer.from(sample.feedRow, 'base64');
  add(Buffer.from(row).fill(0, 20, 21));
  add(row);
  await feed.catchUp();
  expect([heard.map(({ body }) => body), counters.get('cluster_messages_failed')]).toEqual([['sample'], 1]);
  expect(secrets.publishCipher('salt').keyText).toBe(sample.publishKey);
  expect(secrets.sessionCipher('web1', 'aa:bb', 'salt').keyText).toBe(sample.sessionKey);
  expect(secrets.sessionCipher('web2', 'aa:bb', 'salt').keyText).not.toBe(sample.sessionKey);
});

it('starts afresh when the database has lost rows that it had read', async () => {
  const { feed, rows, counters } = openFeed();
  let restarts = 0;
  feed.follow({ restart: () => void restarts++ });
  feed.send('note', 'lost');
  await feed.outbox.written(10_000);
  await feed.catchUp();
  rows.length = 0;
  await feed.catchUp();
  expect([restarts, counters.get('cluster_feed_gaps')]).toEqual([2, 1]);
});

it('keeps events to itself once too much waits for the database', async () => {
  const [counters, sent] = [new Counters(), [] as Uint8Array[]];
  const outbox = new Outbox(counters, async (_, messages) => void sent.push(...messages), 10);
  let fire = (_tag: string, _body: Buffer) => {};
  const bus = { addListener: (listener: typeof fire) => (fire = listener) };
  const core = { bus, journal: { isRelayed: () => false }, log: new Logger(() => {}), counters };
  const feed = { outbox, on() {}, send: (_: string, body: Buffer) => outbox.add(body) };
  shareEvents(core as never, feed as never);
  for (const body of ['fills it up', 'dropped']) fire('tag', Buffer.from(body));
  await outbox.written(10_000);
  fire('tag', Buffer.from('later'));
  await outbox.written(10_000);
  expect([sent.map(String), counters.get('cluster_events_dropped')]).toEqual([['fills it up', 'later'], 1]);
});

it('shares trips to the database, and refuses a question beyond its bound', async () => {
  const [counters, sizes] = [new Counters(), [] as number[]];
  const batches = new Batches(counters, async (items: number[]) => void sizes.push(items.length), MAX_WAITING / 2);
  const asked = Array.from({ length: MAX_WAITING }, (_, index) => batches.add(index));
  await expect(batches.add(0)).rejects.toThrow('already waiting for the database');
  await asked.at(-1);
  expect([sizes, counters.get('cluster_requests_refused')]).toEqual([[MAX_WAITING / 2, MAX_WAITING / 2], 1]);
});
