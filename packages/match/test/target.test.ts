import { readFileSync } from 'node:fs';
import { dict, type Fields, type Value } from '@brine/values';
import { describe, expect, test } from 'vitest';
import {
  compileTarget,
  expandCompound,
  expandNodegroup,
  formatIp,
  parseIp,
  parseNetwork,
  selectFromTop,
  TargetError,
} from '../src/index.ts';

// What each kind of target matches is recorded from Salt in fixtures/cases/match.

const minion = (id: string) => ({ id, grains: dict({ os: 'Debian' }), pillar: dict({ role: 'web' }) });

function select(target: Value, type: string, nodegroups: Fields = {}) {
  const { matches } = compileTarget(target, type, { nodegroups: dict(nodegroups) });
  return ['n1', 'n2', '1001'].filter((id) => matches(minion(id)));
}

describe('nodegroups', () => {
  test('a list whose one item is an expression', () => {
    expect(select('trimmed', 'nodegroup', { fleet: ['n*'], trimmed: ['N@fleet and not n2'] })).toEqual(['n1']);
  });

  test('an empty group within others', () => {
    const groups = { frozen: '', wave1: 'L@n2 and not N@frozen', wave2: 'n* and not N@frozen and not N@wave1' };
    expect(Object.keys(groups).map((name) => select(name, 'nodegroup', groups))).toEqual([[], ['n2'], ['n1']]);
  });

  test('ids that YAML made into numbers', () => {
    expect([select('g', 'nodegroup', { g: [1001, 'n1'] }), select([1001], 'list'), select(1001, 'glob')]).toEqual([
      ['n1', '1001'],
      ['1001'],
      ['1001'],
    ]);
  });

  test('are published as words that name no group', () => {
    const groups = dict({ ids: ['a', 'b'], rh: ['G@os:Red Hat', 'or', 'N@ids'] });
    expect(expandNodegroup('rh', groups)).toEqual(['G@os:Red Hat', 'or', '(', 'L@a,b', ')']);
    expect(expandCompound('not N@ids', groups)).toEqual(['not', '(', 'L@a,b', ')']);
  });

  test('cannot expand without bound', () => {
    const doubling = Array.from({ length: 40 }, (_, level) => [`g${level + 1}`, `N@g${level} or N@g${level}`]);
    const groups = { g0: 'n1', ...Object.fromEntries(doubling) };
    expect(select('g5', 'nodegroup', groups)).toEqual(['n1']);
    expect(() => select('g40', 'nodegroup', groups)).toThrow('at most 20000 words');
  });
});

test.each<[Value, string, string]>([
  ['n(', 'pcre', "'n(' is not a valid regular expression"],
  ['os:(', 'grain_pcre', "'(' is not a valid regular expression"],
  ['os', 'grain', "'os' needs a key and a value, with ':' between them"],
  ['a:'.repeat(100), 'pillar', 'at most 64 keys'],
  ['10.0.0.1/8', 'ipcidr', 'has host bits set'],
  ['n1', 'ipcidr', 'is not an IP address or network'],
  ['n1 and', 'compound', "expected a target after 'and', found nothing"],
  ['n1 n2', 'compound', "expected 'and' or 'or' after 'n1', found 'n2'"],
  ['(n1 or n2) and n1', 'compound', 'Parentheses need a space on each side'],
  ['( '.repeat(10_000), 'compound', 'at most 200 deep'],
  ['R@%cluster', 'compound', 'Targeting by range is not supported'],
  ['wbs', 'nodegroup', "Nodegroup 'wbs' is not defined. Did you mean 'webs'?"],
  ['N@a', 'compound', "Nodegroup 'a' contains itself: a -> b -> a"],
  [dict(), 'glob', 'A glob target must be text, not dict'],
  ['*', 'grains', "Unknown target type 'grains'. Did you mean 'grain'?"],
])('a bad target is explained: %#', (target, type, message) => {
  const attempt = () => select(target, type, { webs: 'n*', a: 'N@b', b: 'N@a' });
  expect(attempt).toThrow(TargetError);
  expect(attempt).toThrow(message);
});

test('exact pillar targets take no globs', () => {
  const count = (target: string, type: string) => select(target, type).length;
  expect([count('role:w*', 'pillar'), count('role:w*', 'pillar_exact'), count('role:web', 'pillar_exact')]).toEqual([
    3, 0, 3,
  ]);
  const exact = ['I@role:w*', 'J@role:w.b', 'I@role:web', 'G@os:D*'].map((word) =>
    count(word, 'compound_pillar_exact'),
  );
  expect(exact).toEqual([0, 0, 3, 3]);
});

test('needsData tells whether the id is enough', () => {
  const words = ['n* or E@n or L@a', 'n* or G@a:b', 'I@a:b', 'S@::1'];
  expect(words.map((word) => compileTarget(word, 'compound').needsData)).toEqual([false, true, true, true]);
});

test('a top file gives the items of the entries that match', () => {
  const warnings: string[] = [];
  const top = dict({
    '*': ['a', { dev: 'b' }, { subfilter: { n1: ['c'], n2: ['x'] } }],
    'n* and': ['x'],
    'role:web': [{ match: 'pillar' }, 'a'],
    n1: 'd',
  });
  const items = selectFromTop(top, minion('n1'), { warn: (message) => warnings.push(message) });
  expect(items).toEqual(['a', dict({ dev: 'b' }), 'c', 'a', 'd']);
  expect(warnings).toEqual([expect.stringContaining("target 'n* and'")]);
});

test('addresses and networks read as in Python', () => {
  const { rows } = JSON.parse(readFileSync('fixtures/match/addresses.json', 'utf8'));
  const ours = rows.map(([text]: [string]) => {
    const [address, network] = [parseIp(text), parseNetwork(text)];
    return [
      text,
      address ? formatIp(address) : null,
      network ? `${formatIp(network.address)}/${network.prefixLength}` : null,
    ];
  });
  expect(ours).toEqual(rows);
});
