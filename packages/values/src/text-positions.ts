import { SourceError, type SourcePosition } from './source-error.ts';

/** Turns offsets in a text into lines and columns. The text is scanned only once a position is wanted. */
export class TextPositions {
  private readonly text: string;
  private readonly file: string;
  private lineStarts: number[] | undefined;

  constructor(text: string, file: string) {
    this.text = text;
    this.file = file;
  }

  at(offset: number): SourcePosition {
    this.lineStarts ??= [0, ...Array.from(this.text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)];
    let low = 0;
    let high = this.lineStarts.length;
    while (high - low > 1) {
      const middle = (low + high) >>> 1;
      if ((this.lineStarts[middle] as number) <= offset) low = middle;
      else high = middle;
    }
    return { file: this.file, line: low + 1, column: offset - (this.lineStarts[low] as number) + 1 };
  }

  error(reason: string, offset: number): SourceError {
    return new SourceError(reason, this.at(offset), this.text);
  }
}
