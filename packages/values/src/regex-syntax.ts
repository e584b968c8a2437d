import { PyError } from './model.ts';

/** The flags of Python's `re`, with their numeric values. */
export const RegexFlag = {
  IGNORECASE: 2,
  LOCALE: 4,
  MULTILINE: 8,
  DOTALL: 16,
  UNICODE: 32,
  VERBOSE: 64,
  ASCII: 256,
} as const;

export type CodeRange = readonly [low: number, high: number];

/** One character out of some ranges and some classes (`d`, `S` and so on). A literal is a set of one. */
export interface CharSet {
  readonly type: 'set';
  readonly negated: boolean;
  readonly ranges: readonly CodeRange[];
  readonly classes: readonly string[];
  readonly flags: number;
}

export type Greed = 'greedy' | 'lazy' | 'possessive';

/** A parsed pattern. Leaves carry the flags in force where they stand. */
export type RegexNode =
  | CharSet
  | { readonly type: 'anchor'; readonly name: string; readonly flags: number }
  | { readonly type: 'reference'; readonly group: number; readonly flags: number }
  | { readonly type: 'choice'; readonly branches: readonly (readonly RegexNode[])[] }
  | { readonly type: 'capture'; readonly group: number; readonly body: RegexNode }
  | { readonly type: 'atomic'; readonly body: RegexNode }
  | { readonly type: 'look'; readonly behind: boolean; readonly negated: boolean; readonly body: RegexNode }
  | {
      readonly type: 'repeat';
      readonly min: number;
      readonly max: number;
      readonly greed: Greed;
      readonly body: RegexNode;
    };

/** Python's `re.error`. */
export class RegexError extends PyError {
  constructor(message: string) {
    super('error', message);
  }
}

export const CONTROL_ESCAPES: Readonly<Record<string, number>> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 };

/** Reads a pattern or a replacement by code point. As in Python, a backslash and what follows are one token. */
export class RegexScanner {
  private readonly chars: string[];
  at = 0;

  constructor(text: string) {
    this.chars = [...text];
  }

  peek(): string | undefined {
    const char = this.chars[this.at];
    if (char !== '\\') return char;
    const escaped = this.chars[this.at + 1];
    if (escaped === undefined) throw this.error('bad escape (end of pattern)', this.at);
    return char + escaped;
  }

  next(): string | undefined {
    const token = this.peek();
    if (token !== undefined) this.at += token[0] === '\\' ? 2 : 1;
    // Python reads one token ahead, so it reports a final lone backslash before a fault in this token.
    this.peek();
    return token;
  }

  /** The next token, which must be there. */
  need(problem: string, at = this.at): string {
    const token = this.next();
    if (token === undefined) throw this.error(problem, at);
    return token;
  }

  eat(token: string): boolean {
    return this.peek() === token && this.next() !== undefined;
  }

  /** Up to `most` characters that are among `allowed`. */
  take(allowed: string, most = Number.POSITIVE_INFINITY): string {
    let taken = '';
    while (taken.length < most && allowed.includes(this.peek() ?? '\0')) taken += this.next();
    return taken;
  }

  groupName(terminator: string): string {
    const start = this.at;
    let name = '';
    while (!this.eat(terminator)) {
      name += this.need(name ? `missing ${terminator}, unterminated name` : 'missing group name', start);
    }
    if (!name) throw this.error('missing group name', start);
    return name;
  }

  /** The character that octal `digits` stand for, in an escape that began at `start`. */
  octal(digits: string, start: number): number {
    const code = Number.parseInt(digits, 8);
    if (code > 0o377) throw this.error(`octal escape value \\${digits} outside of range 0-0o377`, start);
    return code;
  }

  /** After `\` and a digit from 1 to 9: three octal digits are a character, and one or two digits are a group. */
  numberedEscape(first: string, start: number): { code: number } | { group: number } {
    const digits = first + this.take(DIGITS, 1);
    const third = /^[0-7]{2}$/.test(digits) ? this.take(OCTAL_DIGITS, 1) : '';
    return third ? { code: this.octal(digits + third, start) } : { group: Number(digits) };
  }

  error(problem: string, at: number): RegexError {
    const lines = this.chars.slice(0, at).join('').split('\n');
    const column = [...(lines.at(-1) as string)].length + 1;
    const place = this.chars.includes('\n') ? ` (line ${lines.length}, column ${column})` : '';
    return new RegexError(`${problem} at position ${at}${place}`);
  }
}

export const DIGITS = '0123456789';
export const OCTAL_DIGITS = '01234567';

export function isGroupName(name: string): boolean {
  return /^[\p{XID_Start}_]\p{XID_Continue}*$/u.test(name);
}
