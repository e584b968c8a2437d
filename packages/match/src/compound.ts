import { repr } from '@brine/values';
import { MalformedTarget, type MinionTest } from './base.ts';
import { OPERATORS } from './nodegroups.ts';

/** Compiles one word of a compound target, given the target type that its prefix stands for. */
export type CompileTerm = (type: string, pattern: string, delimiter: string) => MinionTest;

const PREFIXES: Readonly<Record<string, string>> = {
  G: 'grain',
  P: 'grain_pcre',
  I: 'pillar',
  J: 'pillar_pcre',
  L: 'list',
  S: 'ipcidr',
  E: 'pcre',
  M: 'managing_minion',
  R: 'range',
  T: 'resource',
};

/** Those that read grains or pillar may name their delimiter, as in `G|@a|b`. */
const PREFIXED_WORD = /^(?:([GPIJ])(.)?|([LSEMRT]))@(.+)$/u;
const MAX_DEPTH = 200;

/** `not` binds tightest, then `and`, then `or`. A `not` after an operand means `and not`. */
export function compileCompound(words: readonly string[], compileTerm: CompileTerm): MinionTest {
  return new CompoundParser(words, compileTerm).parse();
}

class CompoundParser {
  private readonly words: readonly string[];
  private readonly compileTerm: CompileTerm;
  private position = 0;

  constructor(words: readonly string[], compileTerm: CompileTerm) {
    this.words = words;
    this.compileTerm = compileTerm;
  }

  parse(): MinionTest {
    const test = this.alternatives(0);
    if (this.position < this.words.length) throw this.unexpected("'and' or 'or'");
    return test;
  }

  private alternatives(depth: number): MinionTest {
    if (depth > MAX_DEPTH) throw new MalformedTarget(`Parentheses may nest at most ${MAX_DEPTH} deep`);
    const tests = [this.conjunction(depth)];
    while (this.take('or')) tests.push(this.conjunction(depth));
    return (minion) => tests.some((test) => test(minion));
  }

  private conjunction(depth: number): MinionTest {
    const tests = [this.negation(depth)];
    while (this.take('and') || this.words[this.position] === 'not') tests.push(this.negation(depth));
    return (minion) => tests.every((test) => test(minion));
  }

  private negation(depth: number): MinionTest {
    const negated = this.take('not');
    const test = this.operand(depth);
    return negated ? (minion) => !test(minion) : test;
  }

  private operand(depth: number): MinionTest {
    if (this.take('(')) {
      const test = this.alternatives(depth + 1);
      if (!this.take(')')) throw this.unexpected("'and', 'or' or ')'");
      return test;
    }
    const word = this.words[this.position];
    if (word === undefined || OPERATORS.has(word)) throw this.unexpected('a target');
    this.position++;
    const [, dataPrefix, delimiter = ':', idPrefix, pattern = word] = PREFIXED_WORD.exec(word) ?? [];
    return this.compileTerm(PREFIXES[dataPrefix ?? idPrefix ?? ''] ?? 'glob', pattern, delimiter);
  }

  private take(word: string): boolean {
    if (this.words[this.position] !== word) return false;
    this.position++;
    return true;
  }

  private unexpected(wanted: string): MalformedTarget {
    const [previous, found] = [this.words[this.position - 1], this.words[this.position]];
    const where = previous === undefined ? 'at the start' : `after ${repr(previous)}`;
    const instead = found === undefined ? 'nothing' : repr(found);
    return new MalformedTarget(`Invalid compound target: expected ${wanted} ${where}, found ${instead}`);
  }
}
