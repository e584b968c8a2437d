import { literal, readCharacter, readSet } from './regex-chars.ts';
import { DIGITS, isGroupName, RegexError, RegexFlag, type RegexNode, RegexScanner } from './regex-syntax.ts';
import { repr } from './repr.ts';

export interface ParsedRegex {
  readonly root: RegexNode;
  /** The given flags with the pattern's own global ones. */
  readonly flags: number;
  readonly groupCount: number;
  readonly groupNames: ReadonlyMap<string, number>;
}

type Width = readonly [min: number, max: number];

export const FLAG_LETTERS: Readonly<Record<string, number>> = { i: 2, L: 4, m: 8, s: 16, u: 32, x: 64, a: 256 };
const CHARSET_FLAGS = 4 | 32 | 256;
const MAX_NESTING = 200;
const MAX_REPEAT = 2 ** 32 - 2;

/** Parses Python's syntax. A bad pattern throws a `RegexError` with Python's wording. */
export function parseRegex(pattern: string, flags: number): ParsedRegex {
  return new Parser(pattern, flags).parse();
}

class Parser {
  private readonly scanner: RegexScanner;
  private flags: number;
  private depth = 0;
  private groupCount = 0;
  private readonly groupNames = new Map<string, number>();
  /** The groups that have been closed. */
  private readonly closed = new Map<number, RegexNode>();
  /** Python checks look-behinds only once the whole pattern has parsed. */
  private readonly lookBehinds: RegexNode[] = [];

  constructor(pattern: string, flags: number) {
    this.scanner = new RegexScanner(pattern);
    this.flags = flags;
  }

  parse(): ParsedRegex {
    const root = this.choice();
    if (this.scanner.peek() !== undefined) throw this.scanner.error('unbalanced parenthesis', this.scanner.at);
    for (const [min, max] of this.lookBehinds.map((body) => this.width(body))) {
      if (min !== max) throw new RegexError('look-behind requires fixed-width pattern');
    }
    return { root, flags: this.flags, groupCount: this.groupCount, groupNames: this.groupNames };
  }

  private choice(): RegexNode {
    const branches = [this.sequence(this.depth === 0)];
    while (this.scanner.eat('|')) branches.push(this.sequence(false));
    return { type: 'choice', branches };
  }

  private sequence(opensPattern: boolean): RegexNode[] {
    const { scanner } = this;
    const items: RegexNode[] = [];
    for (let token = scanner.peek(); token !== undefined && token !== '|' && token !== ')'; token = scanner.peek()) {
      const start = scanner.at;
      scanner.next();
      if (this.flags & RegexFlag.VERBOSE && this.skipsLayout(token)) continue;
      const bounds = this.bounds(token, start);
      if (bounds) items.push(this.repeat(items.pop(), bounds, start));
      else if (token !== '(') items.push(this.atom(token, start));
      else {
        const group = this.group(start, opensPattern && items.length === 0);
        if (group) items.push(group);
      }
    }
    return items;
  }

  private skipsLayout(token: string): boolean {
    if (token !== '#') return ' \t\n\r\v\f'.includes(token);
    while ((this.scanner.next() ?? '\n') !== '\n');
    return true;
  }

  /** The counts of a quantifier; undefined if `token` does not begin one. */
  private bounds(token: string, start: number): Width | undefined {
    const { scanner } = this;
    if (token === '?') return [0, 1];
    if (token === '*' || token === '+') return [token === '*' ? 0 : 1, Number.POSITIVE_INFINITY];
    if (token !== '{' || scanner.peek() === '}') return undefined;
    const low = scanner.take(DIGITS);
    const high = scanner.eat(',') ? scanner.take(DIGITS) : low;
    if (!scanner.eat('}')) {
      scanner.at = start + 1;
      return undefined;
    }
    if (Math.max(Number(low), Number(high)) > MAX_REPEAT) throw new RegexError('the repetition number is too large');
    if (high && Number(high) < Number(low)) throw scanner.error('min repeat greater than max repeat', start + 1);
    return [Number(low), high ? Number(high) : Number.POSITIVE_INFINITY];
  }

  private repeat(body: RegexNode | undefined, [min, max]: Width, start: number): RegexNode {
    const { scanner } = this;
    if (!body || body.type === 'anchor') throw scanner.error('nothing to repeat', start);
    if (body.type === 'repeat') throw scanner.error('multiple repeat', start);
    const greed = scanner.eat('?') ? 'lazy' : scanner.eat('+') ? 'possessive' : 'greedy';
    return { type: 'repeat', min, max, greed, body };
  }

  private atom(token: string, start: number): RegexNode {
    const { scanner, flags } = this;
    if (token === '[') return readSet(scanner, flags);
    if (token === '.') {
      return { type: 'set', negated: true, ranges: flags & RegexFlag.DOTALL ? [] : [[10, 10]], classes: [], flags };
    }
    if (/^(?:[$^]|\\[AZbB])$/.test(token)) return { type: 'anchor', name: token, flags };
    if (/^\\[1-9]$/.test(token)) {
      const found = scanner.numberedEscape(token.slice(1), start);
      if ('code' in found) return literal(found.code, flags);
      if (found.group > this.groupCount) throw scanner.error(`invalid group reference ${found.group}`, start + 1);
      return this.reference(found.group, start);
    }
    const char = readCharacter(scanner, token);
    if (typeof char === 'number') return literal(char, flags);
    return { type: 'set', negated: false, ranges: [], classes: [char], flags };
  }

  private reference(group: number, start: number): RegexNode {
    if (!this.closed.has(group)) throw this.scanner.error('cannot refer to an open group', start);
    return { type: 'reference', group, flags: this.flags };
  }

  /** Reads what follows a `(`. Comments and global flags give nothing. */
  private group(start: number, opensPattern: boolean): RegexNode | undefined {
    const { scanner } = this;
    if (!scanner.eat('?')) return this.capture(start);
    const next = (): string => scanner.need('unexpected end of pattern');
    const kind = next();
    if (kind === ':') return this.body(start);
    if (kind === '>') return { type: 'atomic', body: this.body(start) };
    if (kind === '=' || kind === '!') return this.look(start, false, kind);
    if (kind === '(') throw scanner.error('conditional groups are not supported', start);
    if (kind === '-' || FLAG_LETTERS[kind]) return this.flagGroup(kind, start, opensPattern);
    if (kind === '#') {
      while (scanner.need('missing ), unterminated comment', start) !== ')');
      return undefined;
    }
    const detail = kind === 'P' || kind === '<' ? next() : '';
    if (kind === '<' && (detail === '=' || detail === '!')) return this.look(start, true, detail);
    if (kind === 'P' && (detail === '<' || detail === '=')) return this.named(start, detail === '<');
    throw scanner.error(`unknown extension ?${kind}${detail}`, start + 1);
  }

  private body(start: number): RegexNode {
    if (++this.depth > MAX_NESTING) throw this.scanner.error(`groups nest more than ${MAX_NESTING} deep`, start);
    const body = this.choice();
    this.depth--;
    if (!this.scanner.eat(')')) throw this.scanner.error('missing ), unterminated subpattern', start);
    return body;
  }

  private capture(start: number): RegexNode {
    const group = ++this.groupCount;
    const body = this.body(start);
    this.closed.set(group, body);
    return { type: 'capture', group, body };
  }

  private look(start: number, behind: boolean, sign: string): RegexNode {
    const body = this.body(start);
    if (behind) this.lookBehinds.push(body);
    return { type: 'look', behind, negated: sign === '!', body };
  }

  private named(start: number, defines: boolean): RegexNode {
    const { scanner } = this;
    const at = scanner.at;
    const name = scanner.groupName(defines ? '>' : ')');
    if (!isGroupName(name)) throw scanner.error(`bad character in group name ${repr(name)}`, at);
    const known = this.groupNames.get(name);
    if (!defines) {
      if (known === undefined) throw scanner.error(`unknown group name ${repr(name)}`, at);
      return this.reference(known, at);
    }
    const group = this.groupCount + 1;
    if (known !== undefined) {
      throw scanner.error(`redefinition of group name ${repr(name)} as group ${group}; was group ${known}`, at);
    }
    this.groupNames.set(name, group);
    return this.capture(start);
  }

  private flagGroup(first: string, start: number, opensPattern: boolean): RegexNode | undefined {
    const { scanner } = this;
    const [added, end] = first === '-' ? [0, first] : this.flagLetters(first, ')-:', 'missing -, : or )');
    if (end === ')') {
      if (!opensPattern) throw scanner.error('global flags not at the start of the expression', start);
      this.flags |= added;
      return undefined;
    }
    const removed = end === '-' ? this.removedFlags() : 0;
    if (added & removed) throw scanner.error('bad inline flags: flag turned on and off', scanner.at - 1);
    const outer = this.flags;
    this.flags = ((added & CHARSET_FLAGS ? outer & ~CHARSET_FLAGS : outer) | added) & ~removed;
    const body = this.body(start);
    this.flags = outer;
    return body;
  }

  private removedFlags(): number {
    const first = this.scanner.need('missing flag');
    if (!FLAG_LETTERS[first]) throw this.notAFlag(first, 'missing flag');
    return this.flagLetters(first, ':', 'missing :')[0];
  }

  private flagLetters(first: string, terminators: string, missing: string): [flags: number, terminator: string] {
    const { scanner } = this;
    const bad = (problem: string): RegexError => scanner.error(`bad inline flags: ${problem}`, scanner.at);
    let flags = 0;
    let letter = first;
    for (; !terminators.includes(letter); letter = scanner.need(missing)) {
      const flag = FLAG_LETTERS[letter];
      if (flag === undefined) throw this.notAFlag(letter, missing);
      if (flag & CHARSET_FLAGS && terminators === ':') throw bad("cannot turn off flags 'a', 'u' and 'L'");
      if (letter === 'L') throw bad("cannot use 'L' flag with a str pattern");
      if (flag & CHARSET_FLAGS && flags & CHARSET_FLAGS & ~flag) throw bad("flags 'a', 'u' and 'L' are incompatible");
      flags |= flag;
    }
    return [flags, letter];
  }

  private notAFlag(token: string, missing: string): RegexError {
    return this.scanner.error(/^\p{L}$/u.test(token) ? 'unknown flag' : missing, this.scanner.at - [...token].length);
  }

  /** The least and the most characters that a node can match. */
  private width(node: RegexNode): Width {
    switch (node.type) {
      case 'set':
        return [1, 1];
      case 'anchor':
      case 'look':
        return [0, 0];
      case 'reference':
        return this.width(this.closed.get(node.group) as RegexNode);
      case 'repeat': {
        const [min, max] = this.width(node.body);
        return [min * node.min, max && node.max && max * node.max];
      }
      case 'choice': {
        const branches = node.branches.map((items) => items.map((item) => this.width(item)));
        const totals = (end: 0 | 1): number[] => branches.map((widths) => widths.reduce((sum, w) => sum + w[end], 0));
        return [Math.min(...totals(0)), Math.max(...totals(1))];
      }
      default:
        return this.width(node.body);
    }
  }
}
