import { compileGlob, compileRegex, RegexError, repr, sequenceItems, str, textsAt, type Value } from '@brine/values';
import { MalformedTarget, type MinionTest, TargetError } from './base.ts';
import { type Comparison, DataMatcher } from './data.ts';
import { networkContains, parseIp, parseNetwork } from './ip.ts';

/** One kind of target that is not made of others. */
export interface TermKind {
  /** Whether it reads grains or pillar, rather than the id alone. */
  readonly needsData: boolean;
  compile(pattern: string, delimiter: string): MinionTest;
}

export const TERM_KINDS: ReadonlyMap<string, TermKind> = new Map([
  ['glob', idKind(compileGlob)],
  ['pcre', idKind(regexTest)],
  ['list', { needsData: false, compile: listTest }],
  ['managing_minion', idKind(exactTest)],
  ['grain', dataKind('grains', compileGlob)],
  ['grain_pcre', dataKind('grains', regexTestOrNone)],
  ['pillar', dataKind('pillar', compileGlob)],
  ['pillar_pcre', dataKind('pillar', regexTestOrNone)],
  ['pillar_exact', dataKind('pillar', exactTest)],
  ['ipcidr', { needsData: true, compile: addressTest }],
]);

function idKind(comparison: Comparison): TermKind {
  return {
    needsData: false,
    compile(pattern) {
      const test = comparison(pattern);
      return ({ id }) => test(id);
    },
  };
}

/** The ids are a list, or text with commas between them. */
export function listTest(ids: Value): MinionTest {
  const members = new Set(sequenceItems(ids)?.map(str) ?? [str(ids), ...str(ids).split(',')]);
  return ({ id }) => members.has(id);
}

function exactTest(pattern: string): (text: string) => boolean {
  return (text) => text === pattern;
}

function regexTest(pattern: string): (text: string) => boolean {
  try {
    const regex = compileRegex(pattern);
    return (text) => regex.match(text) !== undefined;
  } catch (error) {
    if (!(error instanceof RegexError)) throw error;
    throw new TargetError(`${repr(pattern)} is not a valid regular expression: ${error.message}`);
  }
}

/** Splitting at a delimiter within a pattern, as in `(?:a|b)`, leaves pieces that are no regular expressions. */
function regexTestOrNone(pattern: string): (text: string) => boolean {
  return regexProblem(pattern) === undefined ? regexTest(pattern) : () => false;
}

function regexProblem(pattern: string): string | undefined {
  try {
    regexTest(pattern);
    return undefined;
  } catch (error) {
    if (error instanceof TargetError) return error.message;
    throw error;
  }
}

/** Bounds the splits that a target makes the matcher try. */
const MAX_PATH_PARTS = 64;

function dataKind(source: 'grains' | 'pillar', comparison: Comparison): TermKind {
  return {
    needsData: true,
    compile(expression, delimiter) {
      const parts = expression.split(delimiter);
      if (parts.length < 2) {
        throw new MalformedTarget(`${repr(expression)} needs a key and a value, with ${repr(delimiter)} between them`);
      }
      if (parts.length > MAX_PATH_PARTS) throw new TargetError(`A target may have at most ${MAX_PATH_PARTS} keys`);
      if (comparison === regexTestOrNone) checkRegexes(parts, delimiter);
      const matcher = new DataMatcher(comparison);
      return (minion) => matcher.matches(minion[source], expression, delimiter);
    },
  };
}

function checkRegexes(parts: string[], delimiter: string): void {
  const problems = parts.slice(1).map((_, index) =>
    regexProblem(
      parts
        .slice(index + 1)
        .join(delimiter)
        .toLowerCase(),
    ),
  );
  if (!problems.includes(undefined)) throw new MalformedTarget(problems[0] as string);
}

function addressTest(text: string): MinionTest {
  const network = parseNetwork(text);
  if (!network) {
    const problem = parseNetwork(text, false) ? 'has host bits set' : 'is not an IP address or network';
    throw new MalformedTarget(`${repr(text)} ${problem}`);
  }
  return ({ grains }) =>
    textsAt(grains, `ipv${network.address.version}`)
      .map(parseIp)
      .some((address) => address !== undefined && networkContains(network, address));
}
