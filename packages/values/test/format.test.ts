import { expect, test } from 'vitest';
import { braceFormat, dict } from '../src/index.ts';

// The formats themselves are compared with Python's through templates, in the jinja package.

test('fields outside templates look into dicts, lists and strings', () => {
  const text = braceFormat('{0[a][1]:>4}|{k!r}|{1[0]}', [dict({ a: [1, 2.5] }), '😀b'], dict({ k: 'x' }));
  expect(text).toBe(" 2.5|'x'|😀");
});

test.each([
  ['{0[b]}', "'b'"],
  ['{0.a}', "'dict' object has no attribute 'a'"],
  ['{1}', 'Replacement index 1 out of range for positional args tuple'],
])('%s fails as in Python', (template, message) => {
  expect(() => braceFormat(template, [dict({ a: 1 })])).toThrow(message);
});
