import { dumpJson } from '@brine/values';
import { loadYamlWithPositions } from '@brine/yaml';
import { expect, it } from 'vitest';
import { inOrder, readReactions } from '../src/declarations.ts';

// test/interop/reactor.test.ts holds the common forms to real Salt.

function read(text: string) {
  const warnings: string[] = [];
  const keywordsOf = (_: string, fun: string) => (fun === 'named' ? ['name', 'key'] : []);
  const rendered = loadYamlWithPositions(text, 'r.sls') as Parameters<typeof readReactions>[0];
  const declared = readReactions(rendered, 'r.sls', { keywordsOf, warn: (message) => warnings.push(message) });
  const calls = inOrder([...declared.values()].flat()).map(({ fun, args, kwargs }) => dumpJson([fun, args, kwargs]));
  return { calls, warnings };
}

it.each([
  ['a: {caller.f.g: [args: [1, {b: 2}]]}', '["f.g", [1, {"b": 2}], {}]'],
  ['a: {caller.f.g: [args: [{b: 2}]]}', '["f.g", [], {"b": 2}]'],
  ['a: {runner.f.g: [args: {b: 2}]}', '["f.g", [], {"b": 2}]'],
  ['a: {runner.f.g: [arg: [1], b: 2, order: 1, key: k]}', '["f.g", [1], {"b": 2}]'],
  ['a: {runner.named: [key: k]}', '["named", [], {"key": "k", "name": "a"}]'],
  ['a: {runner.named: [arg: [n]]}', '["named", ["n"], {}]'],
  ['a: {runner.named: [names: [y, x]]}', '["named", [], {"name": "x"}] ["named", [], {"name": "y"}]'],
])('reads %s', (text, calls) => {
  expect(read(text).calls.join(' ')).toBe(calls);
});

it.each([
  ['- a', 'r.sls:1:1: A reactor file must be a dictionary, not list'],
  ['\na: {locl.f.g: []}', "r.sls:2:1: In 'a': 'locl.f.g' is not a reaction. Did you mean 'local'?"],
  ['a: {local.f.g: []}', "local.f.g needs a 'tgt'"],
  ['a: {local.f.g: {tgt: m}}', 'must be a list, each after a dash'],
  ['a: {local.f.g: [tgt m]}', "'tgt m' is not an argument"],
  ['a: {local: [tgt: m]}', 'local names no function'],
  ['a: {local.f.g: [tgt: m, args: [one]]}', "Positional arguments go under 'arg'"],
  ['a: {local.f.g: [tgt: m, arg: one]}', "'arg' must be a list, not str"],
  ['a: {local.f.g: [tgt: m, kwarg: [one]]}', "'kwarg' must be a dictionary, not list"],
])('refuses %s', (text, message) => {
  expect(() => read(text)).toThrow(message);
});

it('warns of what it ignores', () => {
  expect(read('a: {local.f.g: [tgt: m, tgt_typ: list, args: [], arg: [1]]}').warnings).toEqual([
    "r.sls:1: 'arg' and 'kwarg' are ignored beside 'args'",
    "r.sls:1: 'tgt_typ' is ignored. Did you mean 'tgt_type'?",
  ]);
});
