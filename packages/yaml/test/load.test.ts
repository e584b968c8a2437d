import { type Dict, repr, SourceError, type Value } from '@brine/values';
import { describe, expect, test } from 'vitest';
import { loadYaml, loadYamlWithPositions } from '../src/index.ts';

function refusal(text: string): string {
  try {
    return `accepted as ${repr(loadYaml(text, 'a.sls'))}`;
  } catch (error) {
    if (error instanceof SourceError) return error.message;
    throw error;
  }
}

describe('an error gives the place and the cause, and never the value', () => {
  test.each([
    ['a:\n\tb: s3cret', '2:1: a tab is used to indent'],
    ['a: s3cret\n\tb: 1', '2:1: a tab is used to indent'],
    ['a: |\n  s3cret\n\tb', '3:1: a tab is used to indent'],
    ['a:\n    b: s3cret\n  c: 2', '3:3: this does not line up'],
    ['a: s3cret: x', "1:10: ':' is not allowed here"],
    ['a: 1\ns3cret\nb: 2', "2:1: expected a key followed by ': '"],
    ['a: 1\n- s3cret', '2:1: a list item cannot stand among the keys'],
    ['a: - s3cret', '1:4: a list item must start on its own line'],
    ['a: s3cret\nb: 1\na: s3cret', "3:1: found conflicting ID 'a'"],
    ['x: &x {a: 1}\ny: &y {a: 2}\nz:\n  <<: [*x, *y]', "4:3: found conflicting ID 'a': two mappings merged"],
    ['a: "s3cret\nb: 1\n', '1:4: this quote is never closed'],
    ['a: "s3" s3cret', '1:9: unexpected text'],
    ['a: [s3cret,\n  1', "1:4: this '[' is never closed"],
    ['a: "s3cret\\d"', '1:11: unknown escape'],
    ['a: *s3cret', '1:4: this alias has no anchor'],
    ['a: !s3cret x', '1:12: this tag is not supported'],
    ['a: !!int s3cret', '1:10: this is not a valid int'],
    ['a: @s3cret', "1:4: text that starts with '@' must be quoted"],
    ['a: {{ s3cret }}', "1:5: a mapping cannot be a key; is this a '{{ ... }}'"],
    ['a: s3cret\x1b', '1:10: control characters are not allowed'],
    ['a: 1\n---\nb: s3cret', '2:1: a second YAML document'],
    ['\ufeffé: 1\r\nü: [s3cret}\r\n', "2:11: expected ',' or ']'"],
  ])('%j', (text, expected) => {
    expect(refusal(text)).toContain(`a.sls:${expected}`);
    expect(refusal(text)).not.toContain('s3cret');
  });
});

describe('limits', () => {
  const levels = (count: number, level: (previous: string) => string): string =>
    Array.from({ length: count }, (_, index) => `a${index + 1}: &a${index + 1} ${level(`*a${index}`)}\n`).join('');

  test.each([
    ['lists', `a0: &a0 x\n${levels(12, (alias) => `[${Array(9).fill(alias)}]`)}`],
    ['merges', `a0: &a0 {x: 1}\n${levels(40, (alias) => `{<<: [${alias}, ${alias}], x: 2}`)}`],
    ['long text', `a0: &a0 ${'x'.repeat(200_000)}\n${levels(3, (alias) => `[${Array(10).fill(alias)}]`)}`],
  ])('an alias bomb of %s is refused', (_, text) => {
    expect(refusal(text)).toContain('aliases expand to more than 5000000 values');
  });

  test.each([
    ['brackets', '['.repeat(100_000)],
    ['dashes', '- '.repeat(100_000)],
    ['explicit keys', '? '.repeat(100_000)],
    ['aliases', `a0: &a0 x\n${levels(600, (alias) => `[${alias}]`)}`],
  ])('deep nesting by %s is refused', (_, text) => {
    expect(refusal(text)).toContain('nested more than 500 levels deep');
  });

  test('nesting up to the limit loads', () => {
    expect(repr(loadYaml(`${'- '.repeat(500)}1`))).toBe(`${'['.repeat(500)}1${']'.repeat(500)}`);
  });

  test('a collection cannot hold itself', () => {
    expect(refusal('a: &x [1, *x]')).toBe('a.sls:1:11: this alias is inside the value that it names');
  });
});

test('positions lead to keys and items, merged ones included', () => {
  const text = '\ufeffbase: &base\r\n  mode: 644\r\nweb:\r\n  <<: *base\r\n  80:\r\n    - a\r\n    - {é: 1, on: 2}';
  const { data, locate } = loadYamlWithPositions(text, 'a.sls');
  const web = (data as Dict).get('web') as Dict;
  const items = web.get(80) as Value[];
  const at = (line: number, column: number) => ({ file: 'a.sls', line, column });

  expect(locate(data, 'base')).toEqual(at(1, 1));
  expect(locate(web, 'mode')).toEqual(at(2, 3));
  expect(locate(web, 80)).toEqual(at(5, 3));
  expect(locate(items, 0)).toEqual(at(6, 7));
  expect(locate(items[1] as Dict, true)).toEqual(at(7, 14));
  expect([locate(web, '80'), locate(items, 2), locate(web.copy(), 80)]).toEqual([undefined, undefined, undefined]);
});

test('!!omap takes a mapping, as in an SLS, or pairs, as elsewhere in Salt', () => {
  expect(repr(loadYaml('[!!omap {b: 1, a: 2}, !!omap [b: 1, a: 2]]'))).toBe("[{'b': 1, 'a': 2}, [('b', 1), ('a', 2)]]");
});

test('a byte order mark at the start of a later line changes nothing', () => {
  expect(repr(loadYaml('a:\n\ufeffb: 1\n\ufeff# note\n\ufeffc: 2'))).toBe("{'a': None, 'b': 1, 'c': 2}");
});

test('each load of one text has its own values, aliases and positions', () => {
  const text = 'base: &base {list: [1]}\nsame: *base\nmerged: {<<: *base, more: 2}\n';
  const loads = ['a', 'b', 'c', 'd'].map((file) => {
    const loaded = loadYamlWithPositions(text, file);
    const data = loaded.data as Dict;
    const list = (data.get('base') as Dict).get('list') as Value[];
    list.push(file);
    return { file, loaded, data, list };
  });
  for (const { file, loaded, data, list } of loads) {
    const own = `'list': [1, '${file}']`;
    expect(repr(data)).toBe(`{'base': {${own}}, 'same': {${own}}, 'merged': {${own}, 'more': 2}}`);
    expect(loaded.locate(list, 0)).toEqual({ file, line: 1, column: 21 });
    expect(loaded.locate(data, 'merged')).toEqual({ file, line: 3, column: 1 });
  }
});
