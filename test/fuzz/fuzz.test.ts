import fc from 'fast-check';
import { expect, it } from 'vitest';
import { fuzz } from './fuzz.ts';
import { SUBJECTS } from './subjects.ts';

it.each(Object.entries(SUBJECTS))('%s takes or refuses each mutated input, and quickly', async (name, subject) => {
  const { taken, refused, faults } = await fuzz(subject, 1, 2000);
  expect(faults).toEqual([]);
  expect([taken > 20, refused > 20]).toEqual([true, name !== 'arguments']);
});

it('wraps a very long word quickly', async () => {
  const inputs = fc.constant("{{ ('+' * 200000)|wordwrap(7) }}");
  expect(await fuzz({ ...SUBJECTS.jinja, inputs }, 1, 1)).toMatchObject({ taken: 1, faults: [] });
});

it("reports an error that is not the parser's own", async () => {
  const { faults } = await fuzz({ ...SUBJECTS.json, parse: JSON.parse }, 1, 100);
  expect(faults[0].fault).toContain('SyntaxError');
});
