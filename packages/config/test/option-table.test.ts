import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../../test/support/paths.ts';
import { KINDS } from '../src/kinds.ts';
import { CHOICES, IMPLEMENTED } from '../src/option-table.ts';
import { defaultOptions, saltOptionNames, supportTable, words } from '../src/options.ts';

const ROLES = ['master', 'minion'];
const implemented = Object.values(IMPLEMENTED).flatMap(words);

const source = readdirSync(join(ROOT, 'packages'), { recursive: true })
  .filter((path) => /^[^/]+\/src\/.*\.ts$/.test(path) && !path.endsWith('option-table.ts'))
  .map((path) => readFileSync(join(ROOT, 'packages', path), 'utf8'))
  .join('\n');

test.each(ROLES)("every option of Salt's %s is classified", (role) => {
  expect(saltOptionNames(role).filter((name) => !supportTable(role).has(name))).toEqual([]);
});

test.each(ROLES)("the %s's defaults are of the kinds that the table gives", (role) => {
  const misfits = [...defaultOptions(role)].filter(([name, value]) => {
    const kind = KINDS[supportTable(role).get(name)];
    return kind && value !== null && kind.normalize(value) === undefined;
  });
  expect(misfits).toEqual([]);
});

test('an option that is called implemented is named in the code, or held to its choices', () => {
  // The options of git are read by their short names, which are also those of each remote's own.
  const isNamed = (name) => [name, name.replace(/^git(fs|_pillar)_/, '')].some((form) => source.includes(`'${form}'`));
  expect(implemented.filter((name) => !isNamed(name) && !(name in CHOICES))).toEqual([]);
});

test('an option that the code reads is not said to have no effect', () => {
  const read = new Set([...source.matchAll(/\bopts(?:\.get\(|, )'([\w.]+)'/g)].map(([, name]) => name));
  expect([...read].filter((name) => ROLES.some((role) => supportTable(role).get(name) === 'ignored'))).toEqual([]);
});
