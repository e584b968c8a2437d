import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { attempt } from '../../packages/jinja/test/harness.ts';
import { ROOT, saltBin } from '../support/paths.ts';
import { TEMPLATES } from './jinja-templates.ts';

const SAMPLES = 400;

function renderWithJinja2(cases) {
  const options = { cwd: ROOT, input: JSON.stringify(cases), encoding: 'utf8', maxBuffer: 1 << 28 };
  return JSON.parse(execFileSync(join(saltBin('3008'), 'python'), ['scripts/record/jinja.py', '-'], options));
}

test.each(Object.keys(TEMPLATES))('random %s render as in Jinja2, or fail in both', (subject) => {
  const cases = fc.sample(TEMPLATES[subject], { seed: 1, numRuns: SAMPLES });
  const outcomes = renderWithJinja2(cases);
  const differences = cases
    .map((input, index) => ({ input, theirs: outcomes[index], ours: attempt(input) }))
    .filter(({ theirs, ours }) => (typeof ours === 'string' ? ours : undefined) !== theirs.text);
  expect(differences).toEqual([]);
  expect(outcomes.filter((outcome) => 'text' in outcome).length).toBeGreaterThan(SAMPLES / 20);
});
