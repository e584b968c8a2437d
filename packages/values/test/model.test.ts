import { describe, expect, it } from 'vitest';
import recorded from '../../../fixtures/wire/recorded.json';
import {
  closestName,
  compare,
  Dict,
  deepCopy,
  dict,
  dumpJson,
  equals,
  Float,
  fnmatch,
  merge,
  repr,
  SourceError,
  Tuple,
  traverse,
  truthy,
  unpack,
  type Value,
} from '../src/index.ts';

describe('Dict', () => {
  it('keeps order and the first spelling of equal keys', () => {
    const mapping = new Dict([
      [443, 'a'],
      [true, 'b'],
      [80, 'c'],
      ['80', 'd'],
      [new Float(1), 'e'],
    ]);
    expect(repr(mapping)).toBe("{443: 'a', True: 'e', 80: 'c', '80': 'd'}");
  });

  it('finds tuples and bytes by value, and refuses lists', () => {
    const mapping = new Dict([
      [new Tuple([1, 'a']), 1],
      [Buffer.from('a'), 2],
      ['__proto__', 3],
    ]);
    const keys = [new Tuple([true, 'a']), new Tuple(['1', 'a']), Buffer.from('a'), 'a', '__proto__', 'constructor'];
    expect(keys.map((key) => mapping.get(key))).toEqual([1, undefined, 2, undefined, 3, undefined]);
    expect(() => mapping.set([], 1)).toThrow("unhashable type: 'list'");
  });
});

it('compares as Python does', () => {
  expect([equals(1, new Float(1)), equals(true, 1), equals('1', 1), equals([1], new Tuple([1]))]).toEqual([
    true,
    true,
    false,
    false,
  ]);
  expect(equals(dict({ a: 1, b: 2 }), dict({ b: 2, a: 1 }))).toBe(true);
  expect(compare('\u{1f600}', '\uffff')).toBeGreaterThan(0);
  expect(compare(2n ** 53n + 1n, new Float(2 ** 53))).toBeGreaterThan(0);
  expect(() => compare('a', 1)).toThrow("'<' not supported between instances of 'str' and 'int'");
  expect([[], new Dict(), '', 0, new Float(0), null, [0], '0'].map(truthy)).toEqual([
    ...Array(6).fill(false),
    true,
    true,
  ]);
});

it('copies and prints a list that contains itself', () => {
  const list: Value[] = [new Tuple([1])];
  list.push(list);
  const copy = deepCopy(list);
  expect([repr(copy), copy[1] === copy, copy === list]).toEqual(['[(1,), [...]]', true, false]);
});

it.each(Object.entries(recorded.globs.matches))('matches the glob %s as Python does', (glob, names) => {
  expect(recorded.globs.names.filter((name) => fnmatch(name, glob))).toEqual(names);
});

it('refuses to print a list that doubles at each of sixty levels', () => {
  let list: Value[] = [];
  for (let level = 0; level < 60; level++) list = [list, list];
  for (const print of [repr, dumpJson]) expect(() => print(list)).toThrow('more than 3000000 lists');
});

it('cannot be stalled by a glob', () => {
  expect(fnmatch('a'.repeat(2000), `${'*a'.repeat(200)}b`)).toBe(false);
});

it.each(Object.entries(recorded.traverse.paths))('looks up %j as Salt does', (path, expected) => {
  const found = traverse(unpack(Buffer.from(recorded.traverse.tree, 'hex')), path);
  expect(repr(found === undefined ? 'absent' : found)).toBe(expected);
});

it.each(recorded.merge.results)('merges by %s (lists: %s) as Salt does', (strategy, lists, expected) => {
  expect(repr(merge(dict(recorded.merge.base), dict(recorded.merge.overlay), strategy, lists))).toBe(expected);
});

it('suggests only close names', () => {
  expect(['contnets', 'mdoe', 'owner'].map((name) => closestName(name, ['contents', 'mode']))).toEqual([
    'contents',
    'mode',
    undefined,
  ]);
});

it('describes a fault with its excerpt and imports', () => {
  const error = new SourceError('bad', { file: 'a.sls', line: 2, column: 3 }, 'one\ntwo!\nthree');
  expect(error.importedFrom({ file: 'b.sls', line: 1, column: 1 }).describe()).toBe(
    'a.sls:2:3: bad\n  1 | one\n  2 | two!\n    |   ^\nimported from b.sls:1:1',
  );
});
