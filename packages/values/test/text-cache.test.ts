import { expect, test } from 'vitest';
import { TextCache } from '../src/index.ts';

function numbering(maxEntries: number, maxCharacters: number) {
  const cache = new TextCache<number>(maxEntries, maxCharacters);
  let count = 0;
  return (text: string) => cache.get(text, () => ++count);
}

test('the text used longest ago makes room, by number and by length', () => {
  expect([...'abacab'].map(numbering(2, 100))).toEqual([1, 2, 1, 3, 1, 4]);
  expect(['aa', 'bb', 'aa', 'cc', 'aa', 'bb'].map(numbering(100, 5))).toEqual([1, 2, 1, 3, 1, 4]);
});

test('a text that could never fit displaces nothing', () => {
  expect(['a', 'long', 'long', 'a'].map(numbering(100, 3))).toEqual([1, 2, 3, 1]);
});
