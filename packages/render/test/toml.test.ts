import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SERIALIZERS } from '@brine/render';
import { Dict, equals, parseJson } from '@brine/values';
import { expect, test } from 'vitest';
import { ROOT } from '../../../test/support/paths.ts';

const { cases } = JSON.parse(readFileSync(join(ROOT, 'fixtures/render/toml.json'), 'utf8'));
const write = (value) => SERIALIZERS.get('toml').serialize(value, new Dict());
const read = (text) => SERIALIZERS.get('toml').deserialize(text, new Dict());

test.each(cases)('writes as Python does, and reads back: $json', ({ json, toml }) => {
  const data = parseJson(json);
  expect(write(data)).toBe(toml);
  data.delete('none');
  expect(equals(read(toml), data)).toBe(true);
});

test('dates, times and large integers survive a rewrite', () => {
  const text = 'at = 1979-05-27T07:32:00-08:00\nday = 1979-05-27\nalarm = 07:32:00\nid = 9007199254740993\n';
  expect(write(read(text))).toBe(text);
});

test("control characters and mixed arrays, which Python's package garbles, survive", () => {
  const data = parseJson('{"a": "\\u0001\\\\x41", "mixed": [1, {"k": "v"}]}');
  expect(equals(read(write(data)), data)).toBe(true);
});
