import { dict, type Value } from '@brine/values';
import { expect, test } from 'vitest';
import { dumpYaml, loadYaml, yamlOptionsFrom } from '../src/index.ts';

test('without anchors, a shared collection is written in full each time', () => {
  expect(dumpYaml(loadYaml('{a: &x [1], b: *x}'), { anchors: false })).toBe('a: [1]\nb: [1]\n');
});

test.each([true, false])('a list that holds itself gets an anchor (anchors: %s)', (anchors) => {
  const list: Value[] = [1];
  list.push(list);
  expect(dumpYaml(list, { anchors })).toBe('&id001\n- 1\n- *id001\n');
});

test('an option that cannot be honoured fails by name', () => {
  expect(() => yamlOptionsFrom(dict({ encoding: 'utf-16' }))).toThrow("'encoding' is not supported");
  expect(() => yamlOptionsFrom(dict({ indent: 'wide' }))).toThrow("'indent' cannot be 'wide'");
});
