import { isSpace, SPACE, strip } from '../python/text.ts';
import type { Syntax } from '../types.ts';
import { matchAt, readToken } from './literals.ts';
import { SyntaxFault, type Token } from './tokens.ts';

type Opener = 'raw' | 'block' | 'variable' | 'comment' | 'lineStatement' | 'lineComment';

interface Patterns {
  /** Has one group for each of `openers`, which holds the whitespace sign. */
  readonly opening: RegExp;
  readonly openers: readonly Opener[];
  readonly blockEnd: RegExp;
  readonly variableEnd: RegExp;
  readonly lineEnd: RegExp;
  readonly commentEnd: RegExp;
  readonly rawEnd: RegExp;
}

const SIGN = '([-+]?)';
const CLOSERS = new Map(Object.entries({ '(': ')', '[': ']', '{': '}' }));

function quote(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

function buildPatterns(syntax: Syntax): Patterns {
  const blockStart = quote(syntax.blockStart);
  const blockEnd = quote(syntax.blockEnd);
  const closing = (end: string): string => `(?:\\+${end}|-${end}${SPACE}*|${end}${syntax.trimBlocks ? '\\n?' : ''})`;
  const starts: [Opener, string | null, string][] = [
    ['variable', syntax.variableStart, ''],
    ['lineStatement', syntax.lineStatementPrefix, '(?<![^\\n])[ \\t\\v]*'],
    ['lineComment', syntax.lineCommentPrefix, `(?<!(?!\\n)${SPACE})(?:(?!\\n)${SPACE})*`],
    ['comment', syntax.commentStart, ''],
    ['block', syntax.blockStart, ''],
  ];
  const longestFirst = starts
    .flatMap(([opener, text, lead]) => (text === null ? [] : [{ opener, text, lead }]))
    .sort((a, b) => b.text.length - a.text.length);
  const raw = `${blockStart}${SIGN}${SPACE}*raw${SPACE}*(?:-${blockEnd}${SPACE}*|${blockEnd})`;
  return {
    opening: new RegExp([raw, ...longestFirst.map(({ text, lead }) => lead + quote(text) + SIGN)].join('|'), 'g'),
    openers: ['raw', ...longestFirst.map(({ opener }) => opener)],
    blockEnd: new RegExp(closing(blockEnd), 'y'),
    variableEnd: new RegExp(`-${quote(syntax.variableEnd)}${SPACE}*|${quote(syntax.variableEnd)}`, 'y'),
    lineEnd: new RegExp(`${SPACE}*(?:\\n|$)`, 'y'),
    commentEnd: new RegExp(closing(quote(syntax.commentEnd)), 'g'),
    rawEnd: new RegExp(`${blockStart}${SIGN}${SPACE}*endraw${SPACE}*${closing(blockEnd)}`, 'g'),
  };
}

/** The text that all offsets refer to. */
export function normalizeNewlines(source: string): string {
  return source.includes('\r') ? source.replace(/\r\n?/g, '\n') : source;
}

export function tokenize(normalized: string, syntax: Syntax): Token[] {
  const dropNewline = !syntax.keepTrailingNewline && normalized.endsWith('\n');
  return new Lexer(dropNewline ? normalized.slice(0, -1) : normalized, syntax).run();
}

class Lexer {
  private readonly source: string;
  private readonly syntax: Syntax;
  private readonly patterns: Patterns;
  private readonly tokens: Token[] = [];
  private position = 0;

  constructor(source: string, syntax: Syntax) {
    this.source = source;
    this.syntax = syntax;
    this.patterns = buildPatterns(syntax);
  }

  run(): Token[] {
    const { opening, openers } = this.patterns;
    for (let match = this.search(opening); match; match = this.search(opening)) {
      const group = match.findIndex((sign, index) => index > 0 && sign !== undefined);
      const opener = openers[group - 1] as Opener;
      this.takeTextBefore(match, match[group], opener !== 'variable');
      this.readTag(opener, match.index);
    }
    this.pushData(this.source.slice(this.position));
    this.tokens.push({ type: 'end', text: '', at: this.tokens.at(-1)?.at ?? 0 });
    return this.tokens;
  }

  private search(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.position;
    return pattern.exec(this.source);
  }

  private takeTextBefore(tag: RegExpExecArray, sign: string | undefined, mayStripIndent: boolean): void {
    let text = this.source.slice(this.position, tag.index);
    if (sign === '-') {
      text = strip(text, null, 'end');
    } else if (sign !== '+' && mayStripIndent && this.syntax.lstripBlocks) {
      const lineStart = text.lastIndexOf('\n') + 1;
      const startsLine = lineStart > 0 || this.position === 0 || this.source[this.position - 1] === '\n';
      if (startsLine && strip(text.slice(lineStart)) === '') text = text.slice(0, lineStart);
    }
    this.pushData(text);
    this.position = tag.index + tag[0].length;
  }

  private pushData(text: string): void {
    if (text === '') return;
    const { newlineSequence } = this.syntax;
    const converted = newlineSequence === '\n' ? text : text.replaceAll('\n', newlineSequence);
    this.tokens.push({ type: 'data', text: converted, at: this.position });
  }

  private readTag(opener: Opener, at: number): void {
    const { patterns, source } = this;
    if (opener === 'variable') this.readCode('variable', patterns.variableEnd, at);
    else if (opener === 'block') this.readCode('block', patterns.blockEnd, at);
    else if (opener === 'lineStatement') this.readCode('block', patterns.lineEnd, at);
    else if (opener === 'lineComment') this.position += (matchAt(/[^\n]*/y, source, this.position) as string).length;
    else this.readVerbatim(opener, at);
  }

  private readVerbatim(opener: 'raw' | 'comment', at: number): void {
    // Jinja lets either stay open when nothing at all follows it.
    if (this.position === this.source.length) return;
    const end = this.search(opener === 'raw' ? this.patterns.rawEnd : this.patterns.commentEnd);
    if (!end) throw new SyntaxFault(`Missing end of ${opener === 'raw' ? 'raw directive' : 'comment tag'}`, at);
    if (opener === 'raw') this.takeTextBefore(end, end[1], true);
    else this.position = end.index + end[0].length;
  }

  private readCode(kind: 'block' | 'variable', ending: RegExp, at: number): void {
    const { source, tokens } = this;
    const awaited: string[] = [];
    tokens.push({ type: kind === 'block' ? 'blockStart' : 'variableStart', text: '', at });
    for (;;) {
      const end = awaited.length === 0 ? matchAt(ending, source, this.position) : undefined;
      if (end !== undefined) {
        tokens.push({ type: kind === 'block' ? 'blockEnd' : 'variableEnd', text: '', at: this.position });
        this.position += end.length;
        return;
      }
      if (this.position >= source.length) return;
      if (this.skipSpace()) continue;
      const [token, next] = readToken(source, this.position, this.syntax.newlineSequence);
      if (token.type === 'operator') balance(token, awaited);
      tokens.push(token);
      this.position = next;
    }
  }

  private skipSpace(): boolean {
    const start = this.position;
    while (isSpace(this.source.charCodeAt(this.position))) this.position++;
    return this.position > start;
  }
}

function balance({ text, at }: Token, awaited: string[]): void {
  const closer = CLOSERS.get(text);
  if (closer) awaited.push(closer);
  if (!')]}'.includes(text)) return;
  const expected = awaited.pop();
  if (expected !== text) throw new SyntaxFault(`unexpected '${text}'${expected ? `, expected '${expected}'` : ''}`, at);
}
