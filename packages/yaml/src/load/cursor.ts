import { TextPositions } from '@brine/values';

export const END = 0;
export const TAB = 0x09;
export const NEWLINE = 0x0a;
export const SPACE = 0x20;
export const HASH = 0x23;
export const COLON = 0x3a;
const BYTE_ORDER_MARK = 0xfeff;

export const TAB_INDENT = 'a tab is used to indent; YAML allows only spaces';

const UNPRINTABLE = /[^\t\n -~\x85\xa0-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;

/** YAML 1.1 also ends a line at Unicode's line and paragraph separators. */
export function isBreak(code: number): boolean {
  return code === NEWLINE || code === 0x2028 || code === 0x2029;
}

/** White space, a line break or the end of the text. */
export function isGap(code: number): boolean {
  return code <= SPACE || code === 0x2028 || code === 0x2029;
}

/** A place in YAML text, and the movements that all parts of the parser share. */
export class Cursor {
  /** The text with `\n` for every ordinary line break, and END after it, so that no scan needs a bounds check. */
  readonly text: string;
  /** The text that positions refer to. */
  readonly source: string;
  readonly positions: TextPositions;
  offset = 0;
  lineStart = 0;
  /** How many `[` and `{` are open. */
  flowDepth = 0;
  /** Whether a block collection may start here: only indentation and `-`, `?` or `:` precede on this line. */
  atBlockStart = true;

  constructor(source: string, file: string) {
    const text = (source.startsWith('\ufeff') ? source.slice(1) : source).replace(/\r\n?/g, '\n');
    this.source = text;
    this.positions = new TextPositions(text, file);
    this.text = `${text.replaceAll('\x85', '\n')}\0\0`;
    const unprintable = text.search(UNPRINTABLE);
    if (unprintable >= 0) this.fail('control characters are not allowed; use an escape in double quotes', unprintable);
  }

  get code(): number {
    return this.text.charCodeAt(this.offset);
  }

  get char(): string {
    return this.text.charAt(this.offset);
  }

  get column(): number {
    return this.offset - this.lineStart;
  }

  fail(reason: string, offset = this.offset): never {
    throw this.positions.error(reason, offset);
  }

  /** Consumes what a sticky pattern matches here. The pattern must not cross a line break. */
  take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.offset;
    const match = pattern.exec(this.text);
    if (match) this.offset = pattern.lastIndex;
    return match;
  }

  /** Consumes the line break here and gives it. */
  takeBreak(): string {
    const char = this.char;
    this.lineStart = ++this.offset;
    return char;
  }

  skipBlanks(): void {
    while (this.code === SPACE || this.code === TAB) this.offset++;
  }

  skipToLineEnd(): void {
    const { text } = this;
    let offset = this.offset;
    for (let code = this.code; code !== END && !isBreak(code); ) code = text.charCodeAt(++offset);
    this.offset = offset;
  }

  /** Moves past white space, comments, line breaks, and the byte order mark that an included file may bring. */
  skipToContent(): void {
    for (;;) {
      const code = this.code;
      if (code === SPACE) this.offset++;
      else if (isBreak(code)) {
        this.lineStart = ++this.offset;
        this.atBlockStart = true;
      } else if (code === HASH) this.skipToLineEnd();
      else if (code === BYTE_ORDER_MARK && this.column === 0) this.lineStart = ++this.offset;
      else if (code !== TAB) return;
      else if (this.atBlockStart && this.flowDepth === 0) this.fail(TAB_INDENT);
      else this.offset++;
    }
  }

  /** Moves past a one-character indicator, to whatever follows it. */
  skipIndicator(atBlockStart: boolean): void {
    this.offset++;
    this.atBlockStart = atBlockStart;
    this.skipToContent();
  }

  /** Whether this character is here with a gap after it, as `-`, `?` and `:` need outside brackets. */
  atIndicator(char: string): boolean {
    return this.char === char && isGap(this.text.charCodeAt(this.offset + 1));
  }

  atMarker(marker: '---' | '...'): boolean {
    const { text, offset } = this;
    return offset === this.lineStart && text.startsWith(marker, offset) && isGap(text.charCodeAt(offset + 3));
  }

  atDocumentEnd(): boolean {
    return this.code === END || (this.offset === this.lineStart && (this.atMarker('---') || this.atMarker('...')));
  }
}
