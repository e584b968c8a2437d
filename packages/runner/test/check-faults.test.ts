import { describe, expect, it } from 'vitest';
import { check, type Files, places } from './checking.ts';

const MANAGED = '/f:\n  file.managed:\n    - source: salt://f.conf\n    - template: jinja\n';
const needing = (id: string) => `x:\n  test.nop:\n    - require:\n      - test: ${id}\n`;

describe('one planted fault', () => {
  it.each<[string, Files, string]>([
    ['render a.sls:2', { 'a.sls': 'x: test.nop\n{{ pillar.nope }}' }, 'nope'],
    ['render a.sls:2', { 'a.sls': 'x: test.nop\n{% if %}' }, 'xpected'],
    ['render a.sls:4', { 'a.sls': '{% if true\n%}\nx: 1\n  y: [\n{% endif %}' }, ''],
    ['render map.jinja:2', { 'a.sls': "{% import 'map.jinja' as m %}", 'map.jinja': '\n{{ 1 / 0 }}' }, 'from a.sls:1'],
    ['render a.sls:1', { 'a.sls': "{{ salt['pilar.get']('x') }}" }, "Did you mean 'pillar.get'"],
    ['render f.conf:2', { 'a.sls': MANAGED, 'f.conf': '{{ name }}\n{{ port }}' }, "'port' is undefined"],
    [
      'render d/x:1',
      { 'a.sls': '/d:\n  file.recurse: [{source: salt://d}, {template: jinja}]', 'd/x': '{{ y }}' },
      "'y'",
    ],
    [
      'render a.sls:4',
      { 'a.sls': "/f:\n  file.managed:\n  - template: jinja\n  - contents: '{{ '{{' }} y }}'" },
      "'y'",
    ],
    ['pillar p.sls:2', { 'a.sls': '', 'pillar/p.sls': 'a: 1\nb: {{ nope }}' }, 'is undefined'],
    ['pillar top.sls:3', { 'a.sls': '', 'pillar/top.sls': "base:\n  '*':\n    - gone" }, "'gone'"],
    ['top top.sls:2', { 'top.sls': "base:\n  '*': 1", 'a.sls': '' }, 'not formed as a list'],
    ['structure a.sls:1', { 'a.sls': 'x:\n  test.nop:\n' }, 'trailing colon'],
    ['missing-sls a.sls:2', { 'a.sls': 'include:\n  - ngnix', 'nginx.sls': '' }, "Did you mean 'nginx'"],
    ['missing-source a.sls:3', { 'a.sls': MANAGED, 'f.cnf': '' }, "Did you mean 'f.cnf'"],
    ['missing-source a.sls:2', { 'a.sls': '/d:\n  file.recurse: [{source: salt://d}]', 'dd/x': '' }, 'salt://d is not'],
    ['missing-source a.sls:1', { 'a.sls': 'salt://run.sh: cmd.script' }, 'salt://run.sh'],
    ['missing-source a.sls:2', { 'a.sls': 'p:\n  pkg.installed: [{sources: [{p: salt://p.deb}]}]' }, 'p.deb'],
    ['missing-source a.sls:2', { 'a.sls': '/f:\n  file.managed: [{contents_pillar: a:b}]' }, 'a:b'],
    ['missing-requisite a.sls:4', { 'a.sls': `${needing('othre')}other: test.nop` }, "'other'"],
    ['missing-requisite a.sls:2', { 'a.sls': 'extend:\n  gone:\n    test: [{name: y}]' }, 'gone'],
    ['missing-requisite a.sls:3', { 'a.sls': 'x:\n  test.nop:\n    - listen: [{file: y}, bare]' }, '(file: y)'],
    ['missing-requisite a.sls:2', { 'a.sls': 'x:\n  test.nop: [{listen_in: [{test: x}, {test: y}]}]' }, '(test: y)'],
    ['render a.sls:4', { 'a.sls': MANAGED.replace('jinja', 'jinja2'), 'f.conf': '' }, "Did you mean 'jinja'"],
    ['cycle a.sls:1', { 'a.sls': `${needing('y')}y:\n  test.nop: [{require: [x]}]` }, "'test: y' waits for 'test: x'"],
    ['duplicate-id b.sls:2', { 'a.sls': 'include: [b]\nx: test.nop', 'b.sls': '\nx: pkg.installed' }, 'a.sls:2'],
    ['unknown-function a.sls:2', { 'a.sls': 'x:\n  pkg.instaled: []' }, "Did you mean 'pkg.installed'"],
    ['unknown-function a.sls:3', { 'a.sls': 'x:\n  module.run:\n    - test.pong: []' }, "Did you mean 'test.ping'"],
    ['render f.conf:2', { 'a.sls': MANAGED, 'f.conf': "{{ salt['cmd.run']('date') }}\n{{ port }}" }, "'port'"],
    ['unknown-argument a.sls:3', { 'a.sls': 'x:\n  group.present:\n    - gidd: 1' }, "Did you mean 'gid'"],
    ['missing-argument a.sls:2', { 'a.sls': 'x:\n  host.present: []' }, "'ip'"],
  ])('%s in %j', (place, files, words) => {
    const { errors, retcode } = check(files);
    expect(places(errors)).toEqual([place]);
    expect(errors[0]?.cause).toContain(words);
    expect(retcode).toBe(1);
  });

  it.each(['file.absent', 'ssh_auth.absent'])('only warns of the source of %s, which succeeds without it', (state) => {
    const { errors, warnings } = check({ 'a.sls': `/f:\n  ${state}: [{user: joe}, {source: salt://gone}]` });
    expect([errors, places(warnings)]).toEqual([[], expect.arrayContaining(['missing-source a.sls:2'])]);
  });

  it('warns of a target that makes no sense', () => {
    expect(check({ 'top.sls': "base: {'a and': [a]}", 'a.sls': '' }).warnings).toMatchObject([{ kind: 'top' }]);
  });

  it('warns of an argument that is ignored, and of a source that may not be needed', () => {
    const { warnings, retcode } = check({
      'a.sls': '/f:\n  file.managed:\n    - colour: red\n    - source: salt://gone\n    - onlyif: test -d /x',
    });
    expect([places(warnings), retcode]).toEqual([['unknown-argument a.sls:3', 'missing-source a.sls:4'], 0]);
  });
});

it('finds faults side by side, and groups the minions that share each', () => {
  const { errors } = check(
    {
      'a.sls': `include: [b, c]\n${needing('gone')}twice: test.nop\n{% if grains.os == 'X' %}\ny: pkg.nope\n{% endif %}`,
      'b.sls': 'twice: pkg.installed',
      'c.sls': 'c:\n  test.nop:\n    - text: {{ nope }}',
    },
    { minions: { m1: { os: 'X' }, m2: { os: 'Y' }, m3: { os: 'X' } } },
  );
  expect(errors.map(({ kind, minions }) => `${kind} ${minions}`)).toEqual([
    'missing-requisite m1,m2,m3',
    'unknown-function m1,m3',
    'duplicate-id m1,m2,m3',
    'render m1,m2,m3',
  ]);
});

it('takes any source of a list, and any that is not in the tree', () => {
  const sources = [
    '[salt://gone, salt://f]',
    '[salt://gone, /etc/f]',
    'https://example.invalid/f',
    'salt://f?saltenv=base',
  ];
  const sls = sources.map((source, index) => `/f${index}:\n  file.managed:\n    - source: ${source}\n`).join('');
  expect(check({ 'a.sls': sls, f: '' })).toMatchObject({ states: 4, errors: [], warnings: [] });
});

it("knows the tree's own states, Salt's, and those that the user names", () => {
  const { errors, unjudged } = check(
    {
      'a.sls': 'a: mine.kept\nb: js.kept\nc: docker_container.running\nd: vendor.thing\ne: mine.lost\nf: pkg.extra',
      '_states/own.py': "__virtualname__ = 'mine'\ndef kept(name):\n    pass",
      '_states/pkg.py': 'def extra(name):\n    pass',
      '_states/js.js': "exports.kept = defineState({ name: 'js.kept' });",
    },
    { settings: { known: ['vendor.*'] } },
  );
  expect([places(errors), places(unjudged)]).toEqual([['unknown-function a.sls:5'], ['unknown-function a.sls:3']]);
});

it('names the SLS files that nothing uses', () => {
  const inUse = `for/others imported lib/conditional deploy/step reacted/to on_start globbed/one pillar/p pillar/q`;
  const { warnings, errors } = check(
    {
      ...Object.fromEntries(`${inUse} old lib/old pillar/old`.split(' ').map((name) => [`${name}.sls`, ''])),
      'top.sls': "base:\n  '*': [a, lib]\n  'db*':\n    - for.others\n    - globbed.*",
      'a.sls': "{% import_yaml 'imported.sls' as x %}\nold: pkg.installed",
      'lib/init.sls': 'include:\n{% if false %}\n  - .conditional\n{% endif %}\n  - a',
      'release.sls': "go:\n  salt.state:\n    - tgt: '*'\n    - sls:\n      - deploy.step",
      'respond.sls': 'go:\n  local.state.apply:\n    - tgt: {{ data.id }}\n    - arg: [reacted.to]',
      'old.sls': 'include: [lib.old]',
      'pillar/top.sls': "base:\n  '*': [p]\n  other: [q]",
    },
    { config: { reactor: [{ 'salt/minion/*/start': ['salt://on_start.sls'] }] } },
  );
  expect(errors).toEqual([]);
  expect(warnings.map(({ tree, file }) => `${tree} ${file}`)).toEqual([
    'pillar old.sls',
    'states lib/old.sls',
    'states old.sls',
  ]);
});

it("keeps the pillar's secrets out of causes", () => {
  const files = { 'a.sls': '{{ raise(pillar.db_password) }}', 'pillar/p.sls': 'db_password: hunter2hunter2' };
  expect(check(files).errors[0]?.cause).toBe('TemplateError: **********');
  expect(check(files, { unmask: true }).errors[0]?.cause).toContain('hunter2');
  expect(JSON.stringify(check({ 'a.sls': '', 'pillar/p.sls': "{{ raise('Hunter#2') }}" }))).not.toContain('Hunter');
});
