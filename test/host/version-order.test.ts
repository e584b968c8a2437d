import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareDebianVersions, compareRpmVersions } from '../../packages/library/src/pkg/version-order.ts';

/** Versions from few enough pieces that pairs often agree for a while. */
function pairsOf(pieces: string[]): [string, string][] {
  const part = fc.array(fc.constantFrom(...pieces), { maxLength: 3 }).map((some) => `1${some.join('')}`);
  const epoch = fc.constantFrom('', '', '', '0:', '1:');
  const version = fc.tuple(epoch, part, part).map(([prefix, upstream, release]) => `${prefix}${upstream}-${release}`);
  return fc.sample(fc.tuple(version, version), { numRuns: 400, seed: 1 });
}

const PIECES = ['0', '1', '01', '10', '99999999999999999999', '.', '+', '~', 'a', 'B'];

test('Debian versions are ordered as dpkg orders them', () => {
  const pairs = pairsOf(PIECES);
  const checks = pairs.map(([a, b]) => `${a} ${['lt', 'eq', 'gt'][compareDebianVersions(a, b) + 1]} ${b}\n`);
  const script = 'while read -r a relation b; do dpkg --compare-versions "$a" "$relation" "$b"; echo $?; done';
  const statuses = execFileSync('sh', ['-c', script], { input: checks.join(''), encoding: 'utf8' }).split('\n');
  expect(checks.filter((_, index) => statuses[index] !== '0')).toEqual([]);
});

test('rpm versions are ordered as rpm orders them', () => {
  const pairs = pairsOf([...PIECES, '^', '_']);
  const questions = pairs.map(([a, b]) => `--eval=%{lua: print(rpm.vercmp('${a}', '${b}'))}`);
  const answers = execFileSync('rpm', questions, { encoding: 'utf8' }).split('\n');
  expect(pairs.filter(([a, b], index) => String(compareRpmVersions(a, b)) !== answers[index])).toEqual([]);
});
