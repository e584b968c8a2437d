import { repr, type Value } from '@brine/values';
import { LIMITS } from '../limits.ts';

/** A fault found while compiling, at an offset in the template's text. */
export class SyntaxFault extends Error {
  readonly at: number;
  constructor(message: string, at: number) {
    super(message);
    this.at = at;
  }
}

export type TokenType =
  | 'data'
  | 'blockStart'
  | 'blockEnd'
  | 'variableStart'
  | 'variableEnd'
  | 'name'
  | 'string'
  | 'integer'
  | 'float'
  | 'operator'
  | 'end';

export interface Token {
  readonly type: TokenType;
  /** A name or operator as written, or the content of data or a string. */
  readonly text: string;
  readonly at: number;
  readonly number?: Value;
}

const DESCRIPTIONS: Partial<Record<TokenType, string>> = {
  data: 'template data / text',
  blockStart: 'begin of statement block',
  blockEnd: 'end of statement block',
  variableStart: 'begin of print statement',
  variableEnd: 'end of print statement',
  end: 'end of template',
};

export function describeToken({ type, text }: Token): string {
  return repr(type === 'name' || type === 'operator' ? text : (DESCRIPTIONS[type] ?? type));
}

/** A cursor over tokens. A "word" is a name or an operator, which never look alike. */
export class TokenStream {
  private readonly tokens: readonly Token[];
  private index = 0;
  private depth = 0;
  current: Token;

  /** The last token must be of type `end`. */
  constructor(tokens: readonly Token[]) {
    this.tokens = tokens;
    this.current = tokens[0] as Token;
  }

  /** Moves on, and gives the token that was current. */
  next(): Token {
    const token = this.current;
    this.current = this.tokens[++this.index] ?? token;
    return token;
  }

  has(type: TokenType): boolean {
    return this.current.type === type;
  }

  /** The current name or operator, or '' for any other token. */
  get word(): string {
    return wordOf(this.current);
  }

  is(word: string): boolean {
    return this.word === word;
  }

  isFollowedBy(word: string): boolean {
    return wordOf(this.tokens[this.index + 1] ?? this.current) === word;
  }

  skip(word: string): boolean {
    if (!this.is(word)) return false;
    this.next();
    return true;
  }

  skipPair(first: string, second: string): boolean {
    return this.isFollowedBy(second) && this.skip(first) && this.skip(second);
  }

  expect(word: string): Token {
    return this.is(word) ? this.next() : this.expected(word);
  }

  expectType(type: TokenType): Token {
    return this.has(type) ? this.next() : this.expected(DESCRIPTIONS[type] ?? type);
  }

  fail(message: string, at = this.current.at): never {
    throw new SyntaxFault(message, at);
  }

  /** Runs a rule that may come back to itself. */
  nested<T>(rule: (tokens: TokenStream) => T): T {
    if (++this.depth > LIMITS.syntaxDepth) {
      this.fail(`the template exceeds the limit of ${LIMITS.syntaxDepth} levels of nesting`);
    }
    const result = rule(this);
    this.depth--;
    return result;
  }

  private expected(what: string): never {
    if (this.has('end')) this.fail(`unexpected end of template, expected ${repr(what)}.`);
    this.fail(`expected token ${repr(what)}, got ${describeToken(this.current)}`);
  }
}

function wordOf({ type, text }: Token): string {
  return type === 'name' || type === 'operator' ? text : '';
}
