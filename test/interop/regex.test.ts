import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { compileRegex, escapeRegex, PyError, RegexFlag } from '@brine/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { saltBin } from '../support/paths.ts';

// For a longer search: REGEX_SEED=2 REGEX_SCALE=20 npx vitest run --project interop regex
const SEED = Number(process.env.REGEX_SEED ?? 1);
const SCALE = Number(process.env.REGEX_SCALE ?? 1);

const PYTHON = `
import json, re, sys
def answer(pattern, flags, text, replacement):
    try:
        regex = re.compile(pattern, flags)
        found = [m and [m.group(), *m.groups()] for m in (regex.search(text), regex.match(text), regex.fullmatch(text))]
        return [found, regex.split(text), regex.subn(replacement, text), re.escape(pattern)]
    except (re.error, IndexError) as error:
        return str(error)
json.dump([answer(*case) for case in json.load(sys.stdin)], sys.stdout)
`;

function askBrine([pattern, flags, text, replacement]) {
  try {
    const regex = compileRegex(pattern, flags);
    const matches = [regex.search(text), regex.match(text), regex.fullmatch(text)];
    const found = matches.map((match) => (match ? [match.text, ...match.groups()] : null));
    return [found, regex.split(text), regex.subn(replacement, text), escapeRegex(pattern)];
  } catch (error) {
    if (error instanceof PyError) return error.message;
    throw error;
  }
}

/** Gives Python's answers, once Brine is seen to give the same. */
function expectAgreement(inputs, count) {
  const cases = fc.sample(inputs, { seed: SEED, numRuns: count * SCALE });
  const options = { input: JSON.stringify(cases), encoding: 'utf8', maxBuffer: 2 ** 30 } as const;
  const answers = JSON.parse(execFileSync(join(saltBin('3008'), 'python'), ['-W', 'ignore', '-c', PYTHON], options));
  const differences = cases
    .map((input, index) => [input, answers[index], askBrine(input)].map((part) => JSON.stringify(part)))
    .filter(([, python, brine]) => python !== brine)
    .sort((a, b) => a[0].length - b[0].length);
  expect(differences.slice(0, 10), `${differences.length} of ${cases.length} differ`).toEqual([]);
  return answers;
}

const words = (list) => fc.constantFrom(...list.split(' '));
const joined = (item, maxLength) => fc.array(item, { maxLength }).map((items) => items.join(''));
const glued = (...parts) => fc.tuple(...parts).map((items) => items.join(''));
const wrapped = (openers, body) => glued(words(openers), body, fc.constant(')'));

const character = words(
  'a b A é É 1 _ - 😀 . \\. \\n \\x61 \\d \\D \\w \\W \\s \\S [ab] [^a] [a-é] [\\W1] [^\\S\\n] []-] [A-Z]',
);
const anchor = words('^ $ \\A \\Z \\b \\B');
const quantifier = glued(words('* + ? {2} {,2} {1,}'), words('? +   '));
const look = fc.oneof(wrapped('(?= (?!', joined(character, 2)), wrapped('(?<= (?<!', joined(character, 2)));
const piece = fc.oneof(character, character, glued(character, quantifier), anchor, look);
const choice = (item) => fc.array(joined(item, 3), { minLength: 1, maxLength: 2 }).map((items) => items.join('|'));
// What is repeated holds no inner group and cannot be empty: docs/templates.md says how Brine differs there.
const repeated = glued(wrapped('( (?: (?>', glued(character, joined(piece, 2))), words('* + ? {2} *? +? ??'));
const group = wrapped('( ( (?: (?> (?i: (?-i: (?s: (?m: (?a: (?x:', choice(piece));
const pattern = choice(fc.oneof(piece, piece, group, repeated));
const { IGNORECASE, MULTILINE, DOTALL, VERBOSE, ASCII } = RegexFlag;
const flags = fc.subarray([IGNORECASE, MULTILINE, DOTALL, VERBOSE, ASCII], { maxLength: 2 });
const flagSum = flags.map((chosen) => chosen.reduce((sum, flag) => sum | flag, 0));
const text = joined(fc.constantFrom(...'aaabbAéÉ1٣_- \n\r\u00a0😀.'), 8);

test('well-formed patterns match, split and replace as in Python', () => {
  const answers = expectAgreement(fc.tuple(pattern, flagSum, text, fc.constant('<\\g<0>>')), 2000);
  expect(answers.filter((answer) => answer[0]?.[0]?.[0]).length).toBeGreaterThan(answers.length / 10);
});

test('back-references match as in Python', () => {
  const referring = glued(wrapped('(?P<n>', choice(piece)), joined(fc.oneof(piece, words('\\1 (?P=n) \\1+')), 3));
  expectAgreement(fc.tuple(referring, fc.constantFrom(0, IGNORECASE), text, fc.constant('\\g<n>|')), 500);
});

test('arbitrary syntax is accepted or refused in the same words', () => {
  const token = fc.oneof(
    words('a z ( ) ) [ ] { } , 1 2 - ^ * + ? | # \\ \\q \\x4 \\u00e9 \\0 \\400 \\8 \\d : > < ='),
    words('(?P<n> (?P<1> (?P (?P=x) (?<= (?< (?# (?i) (?x) (?i (?- (?i-i: (?au: (?-a: (?L) (?z'),
    fc.constantFrom(' ', '\n'),
  );
  const answers = expectAgreement(
    fc.tuple(joined(token, 5), fc.constant(0), fc.constant('z{1,'), fc.constant('')),
    6000,
  );
  expect(new Set(answers.map((answer) => typeof answer))).toEqual(new Set(['string', 'object']));
});

test('replacements expand or fail as in Python', () => {
  const replacement = joined(words('\\ \\ \\g< g > < 0 1 2 3 7 8 n x q & $1 é'), 5);
  expectAgreement(fc.tuple(fc.constant('(?P<n>a)(b)?'), fc.constant(0), fc.constant('abca'), replacement), 2000);
});
