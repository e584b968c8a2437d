import { StatCache } from '@brine/host';
import { afterEach, expect, test, vi } from 'vitest';
import { scratch } from './scratch.ts';

afterEach(() => vi.useRealTimers());

function counter(capacity: number) {
  const { top } = scratch('touch a b c');
  const cache = new StatCache<number>(capacity);
  let count = 0;
  return (name: string) => cache.get(name, (watch) => (watch(`${top}/${name}`) ? ++count : 0));
}

test('a file is remembered only once its timestamps can tell a further edit', () => {
  const get = counter(10);
  vi.setSystemTime(Date.now() - 60_000);
  expect([get('a'), get('a')]).toEqual([1, 2]);
  vi.setSystemTime(Date.now() + 120_000);
  expect([get('a'), get('a')]).toEqual([3, 3]);
});

test('the entry used longest ago makes room', () => {
  const get = counter(2);
  vi.setSystemTime(Date.now() + 60_000);
  expect([...'abacab'].map(get)).toEqual([1, 2, 1, 3, 1, 4]);
});
