import { dict } from '@brine/values';
import { expect, it } from 'vitest';
import { UnconfirmedReturns } from '../src/postgres/unconfirmed-returns.ts';
import { type ReturnRecord, StoreUnavailable } from '../src/store.ts';

const record = (minion: string, receivedAt: number): ReturnRecord => ({
  jid: '1',
  minion,
  receivedAt,
  result: dict({}),
});

/** Every minion's return is stored, as received at 1. Each of `tries` fails without an answer. */
async function afterFailing(tries: ReturnRecord[], limit?: number) {
  const returns = new UnconfirmedReturns({ returns: async (_, [minion = ''] = []) => [record(minion, 1)] }, limit);
  const fail = () => Promise.reject(new StoreUnavailable('no answer'));
  for (const each of tries) await expect(returns.add(each, fail)).rejects.toThrow('no answer');
  return (minion: string) => returns.add(record(minion, 9), async () => false);
}

it('counts one retry of a lost commit as new', async () => {
  const retry = await afterFailing([record('a', 1), record('a', 2)]);
  expect(await Promise.all([retry('a'), retry('a')])).toEqual([true, false]);
});

it('counts a retry as a repeat if another master has stored the return', async () => {
  const retry = await afterFailing([record('a', 2)]);
  expect(await retry('a')).toBe(false);
});

it('forgets the oldest beyond its bound', async () => {
  const retry = await afterFailing([record('a', 1), record('b', 1)], 1);
  expect([await retry('a'), await retry('b')]).toEqual([false, true]);
});
