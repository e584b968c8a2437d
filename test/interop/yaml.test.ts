import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as any from '../support/yaml/arbitraries.ts';
import { askBrine, askSalt, recordedCases, type YamlCase } from '../support/yaml/cases.ts';

// For a longer search: YAML_SEED=2 YAML_SCALE=20 npx vitest run --project interop yaml
const SEED = Number(process.env.YAML_SEED ?? 1);
const SCALE = Number(process.env.YAML_SCALE ?? 1);

/** Salt loads a collection that holds itself, and fails later. Brine refuses it at once. */
const HOLDS_ITSELF = /\[\.\.\.\]|\{\.\.\.\}/;

const sample = <T>(arbitrary: fc.Arbitrary<T>, count: number): T[] =>
  fc.sample(arbitrary, { seed: SEED, numRuns: count * SCALE });

const casesOf = (op: YamlCase['op'], inputs: fc.Arbitrary<string>, count: number): YamlCase[] =>
  sample(inputs, count).map((input) => ({ op, input }));

/** Sets are left out, since Python prints their members in no fixed order. */
const acceptedInputs = (file: string, op: YamlCase['op']): string[] =>
  recordedCases(file)
    .filter((each) => each.op === op && each.expected !== null && !each.input.includes('!!set'))
    .map((each) => each.input);

/** Gives Salt's answers, once Brine is seen to give the same. */
function expectAgreement(cases: YamlCase[]): string[] {
  const answers = askSalt(cases);
  const differences = cases
    .map((each, index) => ({ ...each, salt: answers[index], brine: askBrine(each) }))
    .filter(({ salt, brine }) => salt !== brine)
    .filter(({ salt, brine }) => !(brine === null && HOLDS_ITSELF.test(salt ?? '')))
    .sort((a, b) => a.input.length - b.input.length);
  expect(
    differences.slice(0, 12).map((each) => JSON.stringify(each)),
    `${differences.length} of ${cases.length} differ`,
  ).toEqual([]);
  const accepted = answers.filter((answer) => answer !== null);
  expect(accepted.length).toBeGreaterThan(cases.length / 10);
  return accepted;
}

test('runs of punctuation are read or refused as by Salt', () => {
  expectAgreement(casesOf('load', any.fragments, 10_000));
});

test('damaged documents are read or refused as by Salt', () => {
  // Salt counts a byte order mark on a later line as indentation. Brine does not.
  const documents = acceptedInputs('load', 'load').map((text) => text.replace('\ufeff', ''));
  // PyYAML 6.0.5's own loader loses all but the last `<<` of a mapping. Salt's loader and Brine keep them all.
  const singleMerges = documents.filter((text) => !/^<<.*\n<</.test(text));
  expectAgreement([
    ...casesOf('load', any.mutated(documents), 10_000),
    ...casesOf('deserialize', any.mutated(singleMerges), 2000),
  ]);
});

test('text near a number or a date gets the same type and value', () => {
  expectAgreement([...casesOf('load', any.numberLike, 4000), ...casesOf('deserialize', any.numberLike, 2000)]);
});

test('values are written with the same bytes, which then read the same', () => {
  const cases = sample(fc.record({ input: any.valueSource, options: any.dumpOptions }), 2000);
  const written = expectAgreement(cases.map((each) => ({ op: 'dump', ...each })));
  expectAgreement(written.map((input) => ({ op: 'load', input })));
});

test("each of Salt's users of the dumper writes the same bytes", () => {
  const trees = sample(fc.record({ input: any.jsonValueSource, ordered: fc.boolean() }), 300);
  expectAgreement([
    ...(['filter', 'outputter', 'serialize'] as const).flatMap((op) => trees.map((each) => ({ op, ...each }))),
    ...(['encode', 'dquote', 'squote'] as const).flatMap((op) => casesOf(op, any.scalarSource, 500)),
  ]);
});

test('command-line arguments get the same values', () => {
  const word = fc.oneof(any.fragments, any.numberLike, any.mutated(acceptedInputs('arguments', 'argument')));
  const keyword = fc.tuple(fc.constantFrom('a=', 'a.b-c=', 'é=', '1a=', 'a==', '_=', ''), word);
  const line = fc.array(keyword, { maxLength: 3 }).map((parts) => JSON.stringify(parts.map((part) => part.join(''))));
  expectAgreement([...casesOf('argument', word, 4000), ...casesOf('arguments', line, 1000)]);
});

test('JSON is written, read and refused as by Python', () => {
  const options = fc.record(
    { indent: fc.constantFrom(null, 0, 2, '\t'), sort_keys: fc.boolean(), ensure_ascii: fc.boolean() },
    { requiredKeys: [] },
  );
  const cases = sample(fc.record({ input: any.jsonValueSource, options }), 1000);
  const written = expectAgreement(cases.map((each) => ({ op: 'json-dump', ...each })));
  const damaged = casesOf('json-load', any.mutated(acceptedInputs('json', 'json-load')), 4000);
  expectAgreement([...written.map((input): YamlCase => ({ op: 'json-load', input })), ...damaged]);
});
