import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Counters, Logger } from '@brine/host';
import { openStore } from '@brine/store';
import { dict, type Fields } from '@brine/values';
import { expect, it, onTestFinished } from 'vitest';
import { waitFor } from '../../../test/support/wait.ts';
import { type FollowerSpec, Followers } from '../src/index.ts';

async function setUp(limits: Fields = {}) {
  const cachedir = mkdtempSync(join(tmpdir(), 'followers-'));
  const store = await openStore(dict({ cachedir }));
  const [counters, announced] = [new Counters(), [] as unknown[]];
  const announce = (...notice: unknown[]) => void announced.push(notice);
  const followers = new Followers({ log: new Logger(() => {}), counters, entries: store.log, announce }, dict(limits));
  onTestFinished(async () => {
    await followers.stop();
    store.close();
    rmSync(cachedir, { recursive: true });
  });
  const append = (tags: string, at = Date.now()) =>
    store.log.append([...tags].map((tag) => ({ stream: 's', tag, at, body: Buffer.alloc(100) })));
  /** The returner takes as many entries as `capacity` says, and then fails. */
  const follow = async (name: string, more: Partial<FollowerSpec> = {}) => {
    const returner = { batches: [] as string[], capacity: Number.POSITIVE_INFINITY };
    const deliver: FollowerSpec['deliver'] = async (entries) => {
      const taken = entries.slice(0, returner.capacity).map(({ tag }) => tag);
      returner.capacity -= taken.length;
      if (taken.length > 0) returner.batches.push(taken.join(''));
      return { done: taken.length, rejections: [], fault: taken.length < entries.length ? 'it is full' : undefined };
    };
    return Object.assign(returner, {
      follower: await followers.add({ stream: 's', key: name, name, deliver, ...more }),
    });
  };
  return { store, followers, counters, announced, append, follow };
}

it('gives each returner its own cursor, and goes on from where one failed', async () => {
  const { store, followers, announced, append, follow } = await setUp();
  const [good, weak] = [await follow('good'), await follow('weak')];
  weak.capacity = 2;
  await append('abcde');
  followers.wake();
  await waitFor('the failure', () => weak.follower.fault && good.follower.position === 5);
  await followers.sweep();
  expect(await store.log.bytes()).toBe(300);
  weak.capacity = 10;
  await waitFor('the recovery', () => !weak.follower.fault);
  expect([good.batches, weak.batches]).toEqual([['abcde'], ['ab', 'cde']]);
  expect(announced).toEqual([
    ['weak', 'down', { error: 'it is full' }],
    ['weak', 'up', {}],
  ]);
});

it('gathers a batch until it is full or its first entry is old enough', async () => {
  const { append, follow } = await setUp();
  const { follower, batches } = await follow('r', { gather: { count: 3, ms: 60_000 }, wants: (tag) => tag !== '-' });
  const after = async (tags: string, at?: number) => {
    await append(tags, at);
    await follower.step();
    return [...batches];
  };
  expect(await after('a-b')).toEqual([]);
  expect(await after('c')).toEqual(['abc']);
  expect(await after('d', Date.now() - 61_000)).toEqual(['abc', 'd']);
});

it.each([
  ['size', { returner_log_max_bytes: 500 }],
  ['age', { returner_log_max_age: 60 }],
])('counts and announces what the %s limit drops, for the returners that lacked it', async (_, limits) => {
  const { followers, counters, announced, append, follow } = await setUp(limits);
  const [quick, late] = [await follow('quick'), await follow('late', { wants: (tag) => tag !== '-' })];
  await append('ab-c', Date.now() - 61_000);
  await append('defg');
  await quick.follower.step();
  await followers.sweep();
  await late.follower.step();
  expect([quick.batches, late.batches]).toEqual([['ab-cdefg'], ['defg']]);
  expect(announced).toEqual([['late', 'dropped', { count: 3, total: 3 }]]);
  expect(counters.get('returner_late_dropped')).toBe(3);
});
