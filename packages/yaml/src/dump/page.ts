import type { YamlOptions } from './options.ts';

const ASTRAL = /[\u{10000}-\u{10ffff}]/gu;

/** The output so far, and where on its last line writing goes on. */
export class Page {
  /** Columns per level of nesting. */
  readonly step: number;
  private readonly width: number;
  private readonly lineBreak: string;
  text = '';
  private column = 0;
  /** Whether the next word needs no space before it. */
  private separated = true;
  /** Whether the line holds only indentation and `-`, `?` or `:` marks. */
  inMargin = true;

  constructor({ indent, width, lineBreak }: YamlOptions) {
    this.step = indent && indent >= 2 && indent <= 9 ? indent : 2;
    if (width && width < 0) this.width = Number.POSITIVE_INFINITY;
    else this.width = width && width > 2 * this.step ? width : 80;
    this.lineBreak = lineBreak ?? '\n';
  }

  get overflows(): boolean {
    return this.column > this.width;
  }

  /** Writes text directly after what came before. */
  append(text: string): void {
    this.text += text;
    this.column += text.length - (text.match(ASTRAL)?.length ?? 0);
    this.separated = false;
    this.inMargin = false;
  }

  word(text: string): void {
    this.append(this.separated ? text : ` ${text}`);
  }

  openBracket(bracket: string): void {
    this.word(bracket);
    this.separated = true;
  }

  /** Starts a line with `-`, `?` or `:`. A nested collection may go on right after it. */
  mark(indicator: string, indent: number): void {
    this.indentTo(indent);
    this.word(indicator);
    this.inMargin = true;
  }

  endLine(char = '\n'): void {
    this.text += char === '\n' ? this.lineBreak : char;
    this.column = 0;
    this.separated = true;
    this.inMargin = true;
  }

  /** Moves to a column, on a new line unless this one is still in its margin. */
  indentTo(indent: number): void {
    if (!this.inMargin || this.column > indent || (this.column === indent && !this.separated)) this.endLine();
    this.text += ' '.repeat(indent - this.column);
    this.column = indent;
    this.separated = true;
  }
}
