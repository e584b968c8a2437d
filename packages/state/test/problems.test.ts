import { expect, test } from 'vitest';
import { scratchMinion } from '../../../test/support/scratch-minion.ts';

function faultsOf(files: Record<string, string>): string[] {
  const { value, retcode } = scratchMinion({ 'top.sls': "base:\n  '*':\n    - web\n", ...files }).run('state.apply');
  expect(retcode).toBe(1);
  return value as string[];
}

test('a misspelt requisite is shown in its template, with a suggestion and the chain of includes', () => {
  const site = ['{% set port = 80 %}', '{# a', 'comment #}', 'nginx: test.nop', 'site-{{ port }}:', '  test.nop:'];
  const files = {
    'web/init.sls': 'include:\n  - .site\n',
    'web/site.sls': [...site, '    - require:', '      - test: ngnix'].join('\n'),
  };
  expect(faultsOf(files)).toMatchInlineSnapshot(`
    [
      "Referenced state does not exist for requisite [require: (test: ngnix)] in state [site-80] in SLS [web.site]
    web/site.sls:8:9: Did you mean 'nginx'?
      6 |   test.nop:
      7 |     - require:
      8 |       - test: ngnix
        |         ^
    imported from web/init.sls:2:5
    imported from top.sls:3:7",
    ]
  `);
});

test('every fault of a tree is reported at once, and none twice', () => {
  const lines = [
    'a: {test.nop: [onfail: {test: b}]}',
    'b: {test.nop: null}',
    'c: {test.nop: [require: [b, nope], watch: [file: d]]}',
    'd: {test.nop: [require_in: [test: gone]]}',
    'e: {test.nop: [require: [e]]}',
  ];
  const positions = faultsOf({ 'web.sls': lines.join('\n') }).map((fault) => /web\.sls:\d+:\d+/.exec(fault)?.[0]);
  expect(positions).toEqual(['1:16', '2:1', '4:29', '3:29', '3:44', '5:1'].map((place) => `web.sls:${place}`));
});

test('a file that does not render hides no other file, and causes no further faults', () => {
  const faults = faultsOf({
    'web.sls': 'include: [one, two]\nx: {test.nop: [require: [y]]}',
    'one.sls': 'y: {{ nope }}',
    'two.sls': 'z: [',
  });
  expect(faults).toEqual([
    expect.stringMatching(/^Rendering SLS 'base:one' failed: one\.sls:1:.*imported from web\.sls:1:11\n/s),
    expect.stringMatching(/^Rendering SLS 'base:two' failed: two\.sls:/),
  ]);
});

test('each cycle is printed link by link', () => {
  const lines = [
    'a: {test.nop: [require: [b]]}',
    'b: {test.nop: [watch: [c]]}',
    'c: {test.nop: [onchanges: [a]]}',
    'd: {test.nop: [require: [e], require_in: [e]]}',
    'e: test.nop',
  ];
  expect(faultsOf({ 'web.sls': lines.join('\n') }).map((fault) => fault.split('\n').slice(1))).toMatchInlineSnapshot(`
    [
      [
        "web.sls:1:1: 'test: a' waits for 'test: b' (require)",
        "web.sls:2:1: 'test: b' waits for 'test: c' (watch)",
        "web.sls:3:1: 'test: c' waits for 'test: a' (onchanges)",
      ],
      [
        "web.sls:4:1: 'test: d' waits for 'test: e' (require)",
        "web.sls:5:1: 'test: e' waits for 'test: d' (require)",
      ],
    ]
  `);
});

test.each([
  ['an include', { 'web.sls': 'include: [nignx]', 'nginx.sls': '' }, "web.sls:1:11: Did you mean 'nginx'?"],
  ['an entry of the top file', { 'webs.sls': '' }, "top.sls:3:7: Did you mean 'webs'?"],
  ['an extend', { 'web.sls': 'nginx: test.nop\nextend:\n  ngnix: {test: []}' }, "web.sls:3:3: Did you mean 'nginx'?"],
  ['a module', { 'web.sls': 'a: test.nop\nb: {test.nop: [require: [pkg: a]]}' }, "Did you mean 'test: a'?"],
  [
    'a second ID',
    { 'web.sls': 'include: [b]\nx: test.nop', 'b.sls': 'x: test.nop' },
    'b.sls:1:1: first declared at web.sls:2:1',
  ],
  ['a target', { 'top.sls': "base:\n  '(': [match: pcre, web]" }, 'top.sls:2:3'],
  [
    'a requisite that another file adds',
    { 'web.sls': 'include: [b]\nextend: {x: {test: [require: [nope]]}}', 'b.sls': 'x: test.nop' },
    'web.sls:2:31',
  ],
])('a fault in %s says where it is', (_what, files, expected) => {
  expect(faultsOf(files)).toEqual([expect.stringContaining(expected)]);
});

test('includes that nest without end meet a limit', () => {
  const chain = Array.from({ length: 1002 }, (_, index) => [`n${index}.sls`, `#!yaml\ninclude: [n${index + 1}]`]);
  const [fault] = faultsOf({ 'web.sls': 'include: [n0]', ...Object.fromEntries(chain) });
  expect(fault).toMatch(/^Includes are nested more than 1000 deep/);
});
