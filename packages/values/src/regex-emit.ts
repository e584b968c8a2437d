import type { ParsedRegex } from './regex-parse.ts';
import { type CharSet, type CodeRange, RegexError, RegexFlag, type RegexNode } from './regex-syntax.ts';

/** `search` looks ahead for a match; the rest are anchored. `nonEmpty` refuses to match nothing. */
export type MatchMode = 'search' | 'match' | 'fullmatch' | 'nonEmpty';

export interface Translation {
  readonly regExp: RegExp;
  /** For each of Python's groups, its number in `regExp`, which may have groups of its own. */
  readonly slots: readonly number[];
}

const ASCII_CLASSES: Readonly<Record<string, string>> = {
  d: '0-9',
  D: '\\D',
  w: '\\w',
  W: '\\W',
  s: '\\t-\\r ',
  S: '\\x00-\\x08\\x0e-\\x1f!-\\u{10ffff}',
};

// Written so that each can stand within a set. Python's spaces are JavaScript's, with 1c-1f and 85, and without feff.
const UNICODE_CLASSES: Readonly<Record<string, string>> = {
  d: '\\p{Nd}',
  D: '\\P{Nd}',
  w: '\\p{L}\\p{N}_',
  W: '\\p{M}\\p{S}\\p{Z}\\p{C}\\p{Pd}\\p{Ps}\\p{Pe}\\p{Pi}\\p{Pf}\\p{Po}\\u203f\\u2040\\u2054\\ufe33\\ufe34\\ufe4d-\\ufe4f\\uff3f',
  s: '\\p{White_Space}\\x1c-\\x1f',
  S: '\\x00-\\x08\\x0e-\\x1b!-\\x84\\x86-\\x9f\\xa1-\\u167f\\u1681-\\u1fff\\u200b-\\u2027\\u202a-\\u202e\\u2030-\\u205e\\u2060-\\u2fff\\u3001-\\u{10ffff}',
};

const LAST_CASED_CODE = 0x1e943;

export function translateRegex({ root, flags }: ParsedRegex, mode: MatchMode): Translation {
  // Node 20 can ignore case only for a whole pattern, and only by Unicode's rules. Otherwise sets list both cases.
  const ignoresCase =
    !someNode(root, (node) => (node.type === 'set' || node.type === 'reference') && !foldsUnicode(node.flags)) ||
    (Boolean(flags & RegexFlag.IGNORECASE) && someNode(root, isCaselessReference));
  const emitter = new Emitter(ignoresCase, mode === 'nonEmpty' ? 1 : 0);
  const body = emitter.emit(root);
  const source = mode === 'nonEmpty' ? `(?=([^]*))${body}(?!\\1)` : mode === 'fullmatch' ? `${body}$` : body;
  const regExp = new RegExp(source, `u${mode === 'search' ? 'g' : 'y'}${ignoresCase ? 'i' : ''}`);
  return { regExp, slots: emitter.slots };
}

export function someNode(node: RegexNode, test: (node: RegexNode) => boolean): boolean {
  if (test(node)) return true;
  if (node.type === 'choice') return node.branches.some((items) => items.some((item) => someNode(item, test)));
  return 'body' in node && someNode(node.body, test);
}

function foldsUnicode(flags: number): boolean {
  return (flags & (RegexFlag.IGNORECASE | RegexFlag.ASCII)) === RegexFlag.IGNORECASE;
}

function isCaselessReference(node: RegexNode): boolean {
  return node.type === 'reference' && Boolean(node.flags & RegexFlag.IGNORECASE);
}

class Emitter {
  readonly slots = [0];
  private readonly ignoresCase: boolean;
  private lastSlot: number;
  private backwards = false;

  constructor(ignoresCase: boolean, reservedSlots: number) {
    this.ignoresCase = ignoresCase;
    this.lastSlot = reservedSlots;
  }

  /** Source that a quantifier may follow, unless the node is an anchor or a repeat. */
  emit(node: RegexNode): string {
    switch (node.type) {
      case 'set':
        return this.set(node);
      case 'anchor':
        return anchor(node.name, node.flags);
      case 'reference':
        this.checkCase(node.flags);
        return `(?:\\${this.slots[node.group]})`;
      case 'choice':
        return `(?:${node.branches.map((items) => items.map((item) => this.emit(item)).join('')).join('|')})`;
      case 'capture':
        this.slots[node.group] = ++this.lastSlot;
        return `(${this.emit(node.body)})`;
      case 'atomic':
        return this.atomic(node.body);
      case 'look': {
        const outer = this.backwards;
        this.backwards = node.behind;
        const body = this.emit(node.body);
        this.backwards = outer;
        return `(?:(?${node.behind ? '<' : ''}${node.negated ? '!' : '='}${body}))`;
      }
      case 'repeat': {
        if (node.greed === 'possessive') return this.atomic({ ...node, greed: 'greedy' });
        const max = Number.isFinite(node.max) ? node.max : '';
        return `${this.emit(node.body)}{${node.min},${max}}${node.greed === 'lazy' ? '?' : ''}`;
      }
    }
  }

  /** A look-ahead is never re-entered, so capturing in one and matching that text again is an atomic group. */
  private atomic(body: RegexNode): string {
    // A look-behind has a fixed width, which leaves nothing to give back.
    if (this.backwards) return `(?:${this.emit(body)})`;
    const slot = ++this.lastSlot;
    return `(?:(?=(${this.emit(body)}))\\${slot})`;
  }

  private checkCase(flags: number): void {
    if (Boolean(flags & RegexFlag.IGNORECASE) === this.ignoresCase) return;
    throw new RegexError('a back-reference that ignores case is supported only when the whole pattern does');
  }

  private set({ negated, ranges, classes, flags }: CharSet): string {
    if (this.ignoresCase) this.checkCase(flags);
    const ascii = Boolean(flags & RegexFlag.ASCII);
    const listsCases = flags & RegexFlag.IGNORECASE && !this.ignoresCase;
    const members = (listsCases ? [...ranges, ...otherCases(ranges, ascii)] : ranges).map(([low, high]) =>
      low === high ? escapeCode(low) : `${escapeCode(low)}-${escapeCode(high)}`,
    );
    const named = classes.map((name) => (ascii ? ASCII_CLASSES : UNICODE_CLASSES)[name]);
    return `[${negated ? '^' : ''}${members.join('')}${named.join('')}]`;
  }
}

function escapeCode(code: number): string {
  return `\\u{${code.toString(16)}}`;
}

function otherCases(ranges: readonly CodeRange[], ascii: boolean): CodeRange[] {
  const found: CodeRange[] = [];
  for (const [low, high] of ranges) {
    for (let code = low; code <= Math.min(high, ascii ? 0x7f : LAST_CASED_CODE); code++) {
      const char = String.fromCodePoint(code);
      for (const other of [char.toLowerCase(), char.toUpperCase()]) {
        const otherCode = other.codePointAt(0) as number;
        if (other !== char && other.length === char.length) found.push([otherCode, otherCode]);
      }
    }
  }
  return found;
}

/** JavaScript's `m` flag would also break lines at `\r`, so it is never used. */
function anchor(name: string, flags: number): string {
  const multiline = flags & RegexFlag.MULTILINE;
  if (name === '^' && multiline) return '(?:^|(?<=\\n))';
  if (name === '^' || name === '\\A') return '^';
  if (name === '$') return multiline ? '(?=\\n|$)' : '(?=\\n?$)';
  if (name === '\\Z') return '$';
  const word = `[${(flags & RegexFlag.ASCII ? ASCII_CLASSES : UNICODE_CLASSES).w}]`;
  if (name === '\\b') return `(?:(?<=${word})(?!${word})|(?<!${word})(?=${word}))`;
  // In Python, \B does not match an empty text. V8 would try it between the halves of a surrogate pair.
  return `(?:(?<=${word})(?=${word})|(?<!${word})(?!${word})(?:(?=[^])|(?<=[^])$))`;
}
