import { dict, Float, repr } from '@brine/values';
import { expect, it } from 'vitest';
import { SharedValues } from '../src/shared-values.ts';

it('keeps one copy of what is alike, and never mixes up what only compares equal', () => {
  const values = new SharedValues();
  const [first, second] = [1, new Float(1)].map((n) => values.of(dict({ n: [n], flags: ['sse', 'avx'] })));
  expect(second.get('flags')).toBe(first.get('flags'));
  expect(repr([first, second])).toBe("[{'n': [1], 'flags': ['sse', 'avx']}, {'n': [1.0], 'flags': ['sse', 'avx']}]");
});
