import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SourceError } from '@brine/values';
import { describe, expect, test } from 'vitest';
import { attempt, FIXTURES } from './harness.ts';

describe.each(readdirSync(join(FIXTURES, 'cases')))('%s', (file) => {
  const { cases } = JSON.parse(readFileSync(join(FIXTURES, 'cases', file), 'utf8'));

  test.each(cases)('$template', ({ outcome, ...input }) => {
    const result = attempt(input);
    if ('text' in outcome) return expect(result).toBe(outcome.text);
    expect(result).toBeInstanceOf(SourceError);
    expect(result.reason).toContain(outcome.message);
    expect(result.position.line).toBe(outcome.line);
  });
});
