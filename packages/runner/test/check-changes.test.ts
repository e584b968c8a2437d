import { expect, it } from 'vitest';
import { check, type Files } from './checking.ts';

const minions = { web1: { role: 'web' }, web2: { role: 'web' }, db1: { role: 'db' } };
const TREE = {
  'top.sls': "base: {'*': [a], 'web*': [web]}",
  'a.sls': 'ntp: pkg.installed',
  'web.sls': `/conf:\n  file.managed: [{source: salt://conf}, {template: jinja}]\n/www:\n  file.recurse: [{source: salt://www}]`,
  conf: "host {{ grains.id }}\n{% include 'part' %}\nlogin {{ pillar.db.password }}\n",
  part: 'port 80',
  'www/index': 'hello\n',
  'pillar/p.sls': 'db: {password: new-Secret-2}',
};
const changes = (before: Files, now: Files = {}) => check({ ...TREE, ...now }, { minions, before }).changes;

it('finds nothing in a change that no minion would notice', () => {
  expect(changes({ 'a.sls': '# A remark\nntp:\n  pkg:\n    - installed' })).toMatchObject({ touched: 0, untouched: 3 });
});

it('lists states that are added, removed and changed', () => {
  const now = { 'a.sls': 'vim: pkg.installed\nntp:\n  pkg.installed: [{version: 2}]' };
  expect(changes({ 'a.sls': 'ntp: pkg.installed\nnano: pkg.installed' }, now).groups).toMatchObject([
    {
      minions: ['web1', 'web2', 'db1'],
      added: [{ id: 'vim', function: 'pkg.installed', sls: 'a' }],
      removed: [{ id: 'nano' }],
      changed: [{ id: 'ntp', arguments: { version: { old: null, new: 2 } } }],
    },
  ]);
});

it('follows sources, folders and what templates include', () => {
  expect(changes({ part: 'port 81', 'www/index': 'hi\n', 'www/gone': '' })).toMatchObject({
    untouched: 1,
    groups: [
      {
        minions: ['web1', 'web2'],
        changed: [
          { content: { source: '-port 81\n+port 80\n' } },
          { content: { index: '-hi\n+hello\n', gone: 'removed' } },
        ],
      },
    ],
  });
});

it('names pillar keys, and shows neither the old secret nor the new', () => {
  const found = changes({ 'pillar/p.sls': 'db: {password: old-Secret-1}\nstale: 1' });
  const pillar = [
    { key: 'db:password', change: 'changed' },
    { key: 'stale', change: 'removed' },
  ];
  expect(found.groups).toMatchObject([
    { pillar, changed: [{ id: '/conf' }] },
    { minions: ['db1'], pillar, changed: [] },
  ]);
  expect(JSON.stringify(found)).not.toContain('Secret');
});

it('hides passwords in an SLS, and content under show_changes: False', () => {
  const sls = (word: string) =>
    `u:\n  user.present: [{password: ${word}}]\n/f:\n  file.managed: [{contents: ${word}}, {show_changes: false}]`;
  const found = changes({ 'a.sls': sls('sesame1') }, { 'a.sls': sls('sesame2') });
  expect(found.groups[0]?.changed).toHaveLength(2);
  expect(JSON.stringify(found)).not.toContain('sesame');
});

it('does not call a minion untouched whose files it could not render', () => {
  const guarded = (id: string) => `{% if salt['cmd.run']('true') %}\n${id}: test.nop\n{% endif %}`;
  expect(changes({}, { 'web.sls': guarded('x') })).toMatchObject({ untouched: 1, undecided: ['web1', 'web2'] });
  expect(changes({ 'web.sls': guarded('y') }, { 'web.sls': guarded('x') }).groups).toMatchObject([
    { minions: ['web1', 'web2'], unjudged_files: ['web.sls'] },
  ]);
});

it('counts a change of a custom module for every minion', () => {
  expect(changes({ '_modules/own.py': 'a = 1' }, { '_modules/own.py': 'a = 2' })).toMatchObject({
    touched: 3,
    groups: [{ unjudged_files: ['_modules/own.py'] }],
  });
});
