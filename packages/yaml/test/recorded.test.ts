import { describe, expect, test } from 'vitest';
import { askBrine, recordedCases } from '../../../test/support/yaml/cases.ts';

describe.each(['load', 'dump', 'arguments', 'json'])('as recorded from Salt: %s', (file) => {
  for (const each of recordedCases(file)) {
    test(`${each.op} ${JSON.stringify(each.input).slice(0, 60)} ${JSON.stringify(each.options ?? {})}`, () => {
      expect(askBrine(each)).toBe(each.expected);
    });
  }
});
