import { type Dict, dict, repr } from '@brine/values';
import { expect, it } from 'vitest';
import { fleetFiles } from '../../../scripts/bench/check-tree.ts';
import { scratchMinion } from '../../../test/support/scratch-minion.ts';
import { readGrainsFolder } from '../src/check/grains-files.ts';
import { checkMinion } from '../src/check/minion.ts';
import { SharedResults, WatchedData } from '../src/check/reads.ts';
import type { Minion } from '../src/check/site.ts';
import { type Files, siteOf } from './checking.ts';

function compiled(files: Files, shares: boolean, given?: Minion[]) {
  const site = siteOf(files, { settings: { shares } });
  return (given ?? readGrainsFolder(`${site.folder}/grains`)).map((minion) => {
    const { states, findings } = checkMinion(site, minion);
    expect(findings).toEqual([]);
    return states.map(({ low, contents }) => [repr(low), [...contents.values()].map(({ text }) => text)]);
  });
}

it("gives each minion of the benchmark's fleet what it gets alone", () => {
  const files = fleetFiles(14);
  expect(compiled(files, true)).toEqual(compiled(files, false));
});

const MINIONS = ['a', 'b', 'a', 'b'].map((kind, index) => ({ id: `m${index}`, grains: dict({ kind, list: [kind] }) }));
const naming = (expression: string) => `x:\n  test.nop:\n    - name: {{ (${expression}) | string | json }}\n`;

it.each([
  ...['grains.kind', 'grains | dictsort', 'grains.copy().kind', 'dict(grains).kind', 'grains | json', 'opts.id'],
  ...['opts.grains.kind', 'opts.pillar.deep', "salt['config.get']('kind')", "salt['config.get']('grains:kind')"],
  ...["salt['config.get']('kind', merge='recurse')", "salt['grains.items']().kind", "salt['pillar.items']().deep"],
  ...["salt['match.glob']('m1')", "salt['match.compound']('I@deep:kind:a')", "'only_a' in pillar", 'pillar | length'],
  "salt['slsutil.renderer'](string='{{ grains.kind }}')",
])('tells minions apart by %s', (expression) => {
  const pillar = "deep: {kind: {{ grains.kind }}}\n{% if grains.kind == 'a' %}only_a: 1{% endif %}";
  const files = { 'a.sls': naming(expression), 'pillar/p.sls': pillar };
  const shared = compiled(files, true, MINIONS);
  expect(shared[0]).not.toEqual(shared[1]);
  expect(shared).toEqual(compiled(files, false, MINIONS));
});

it.each([
  ["pillar.update({'n': 1})", 'pillar.get("n")'],
  ["pillar.deep.update({'n': 1})", 'pillar.deep'],
  ["salt['pillar.get']('deep').update({'n': 1})", "salt['pillar.get']('deep'), pillar.deep"],
  ["grains.update({'n': 1})", "grains.get('n'), salt['grains.get']('n')"],
])('lets later files see %s, as a minion does', (change, expression) => {
  const files = { 'a.sls': `{% do ${change} %}\ninclude: [b]`, 'b.sls': naming(expression) };
  const pillar = { 'top.sls': "base: {'*': [p]}", 'p.sls': 'deep: {}' };
  const real = scratchMinion({ ...files, '../pillar/top.sls': pillar['top.sls'], '../pillar/p.sls': pillar['p.sls'] });
  const name = (real.run('state.show_low_sls', ['a']).value as Dict[])[0]?.get('name');
  const site = siteOf({ ...files, 'pillar/p.sls': pillar['p.sls'] });
  expect(MINIONS.map((minion) => checkMinion(site, minion).states[0]?.low.get('name'))).toEqual(
    MINIONS.map(() => name),
  );
});

it('shares a result among those that read the same, until its budget is spent', () => {
  const shared = new SharedResults<string>(10);
  const render = (kind: string, other: number) => {
    const data = new WatchedData();
    const grains = data.watch('grains', dict({ kind, other }));
    const known = shared.find('file', data);
    if (!known) shared.keep('file', data.record(() => grains.get('kind')).reads, `${kind}${other}`, 10);
    return known;
  };
  expect([render('a', 1), render('a', 2), render('b', 3), render('b', 4)]).toEqual([
    undefined,
    'a1',
    undefined,
    undefined,
  ]);
});
