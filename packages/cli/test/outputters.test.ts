import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { dict } from '@brine/values';
import { loadYaml } from '@brine/yaml';
import { describe, expect, test } from 'vitest';
import { formatOutput } from '../src/output/outputters.ts';

const read = (name) => readFileSync(join(__dirname, '../../../fixtures/output', name), 'utf8');
const cases = loadYaml(read('cases.yaml'));
const { printed } = JSON.parse(read('expected.json'));

function show(data, settings) {
  const opts = dict({ color: false, state_verbose: true, state_output_profile: true }).update(settings);
  return formatOutput(data, opts.get('prefer'), opts, opts.get('retcode'));
}

describe('prints what Salt prints', () => {
  for (const [name, views] of cases.get('show')) {
    test.each(views)(`${name} as %s`, (view) => {
      expect(show(cases.get('data').get(name), cases.get('views').get(view))).toBe(printed[`${name} as ${view}`]);
    });
  }
});

describe('outputters that Salt 3008 no longer ships', () => {
  const data = dict({ m1: ['a', ['b']], m2: true });

  test('newline_values_only flattens one level', () => {
    expect(show(data, dict({ output: 'newline_values_only' }))).toBe("a\n['b']\nTrue");
  });

  test('quiet prints nothing', () => {
    expect(show(data, dict({ output: 'quiet' }))).toBe('');
  });
});

describe('where Salt falls short', () => {
  const evil = '\x1b]0;title\x07';
  const state = { result: false, changes: { [evil]: evil }, comment: evil, warnings: [evil, '{x}'], __run_num__: 0 };
  const report = dict({ [evil]: { [`a_|-${evil}_|-name${evil}_|-b`]: state, unordered: { a: evil } }, other: evil });

  test.each([
    { prefer: 'nested' },
    { prefer: 'no_return' },
    { prefer: 'table' },
    { prefer: 'txt' },
    { prefer: 'highstate' },
    { prefer: 'highstate', state_output: 'terse' },
    { prefer: 'highstate', state_output: 'terse', state_tabular: '{1} {6[comment]}' },
  ])('no escape sequence from a minion reaches the terminal with %o', (settings) => {
    const text = show(report, dict(settings));
    expect(text).toContain('?]0;title');
    expect(text).not.toContain('\x1b');
  });

  test('a table keeps every line of a wrapped cell, and every cell of a long row', () => {
    const settings = dict({ output: 'table', 'out.table.width': 4, 'out.table.separate_rows': false });
    expect(show([['a'], ['one two', 'b']], settings).split('\n')).toEqual([
      '    |  a  |   |',
      '    | one | b |',
      '    | two |   |',
    ]);
  });

  test('bytes that are not text are shown, not left out', () => {
    expect(show(dict({ m1: Buffer.from([255, 0]) }), dict())).toBe("m1:\n    b'\\xff\\x00'");
  });

  test('rows that make no table are shown nested', () => {
    expect(show(dict({ m1: [1, 2] }), dict({ output: 'table' }))).toBe('m1:\n    - 1\n    - 2');
  });
});
