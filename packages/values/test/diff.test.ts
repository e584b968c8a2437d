import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unifiedDiff } from '@brine/values';
import { expect, it } from 'vitest';
import { ROOT } from '../../../test/support/paths.ts';

it('chooses the hunks that difflib chooses', () => {
  const { cases } = JSON.parse(readFileSync(join(ROOT, 'fixtures/diffs.json'), 'utf8'));
  expect(cases.length).toBeGreaterThan(100);
  for (const [old, edited, diff] of cases) expect(unifiedDiff([...old], [...edited]).join('')).toBe(diff);
});
