// Agreement with Python is checked by the cases in fixtures/yaml/json.json.
import { expect, test } from 'vitest';
import { dumpJson, parseJson, repr, type Value } from '../src/index.ts';

test.each([
  ['{\r\n  "a": 1,\r\n}', 'a.json:3:1: expected a key in double quotes'],
  ['["a",\n "b]', 'a.json:2:2: this string is never closed'],
  ['[1 2]', "a.json:1:4: expected ',' or ']'"],
  ['['.repeat(100_000), 'a.json:1:1001: JSON is nested more than 1000 levels deep'],
  ['1'.repeat(5000), 'a.json:1:1: this integer has more than 4300 digits'],
])('an error gives the place and the cause (%#)', (text, message) => {
  expect(() => parseJson(text, 'a.json')).toThrow(message);
});

test('a byte order mark is allowed', () => {
  expect(parseJson('\ufeff[1]')).toEqual([1]);
});

test('the deepest value that can be read can be written', () => {
  const text = '['.repeat(1000) + ']'.repeat(1000);
  expect(dumpJson(parseJson(text))).toBe(text);
});

test('`default` stands in for values that JSON lacks', () => {
  expect(dumpJson([Buffer.from('hi')], { default: repr })).toBe(`["b'hi'"]`);
});

test('a list may appear twice, but not within itself', () => {
  const list: Value[] = [];
  expect(dumpJson([list, list])).toBe('[[], []]');
  list.push(list);
  expect(() => dumpJson(list)).toThrow('Circular reference detected');
});
