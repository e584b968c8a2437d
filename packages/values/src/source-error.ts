/** A place in a file that a user wrote. Lines and columns count from 1. */
export interface SourcePosition {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** A fault in users' text (config, YAML, a template), with where it is and how that file was reached. */
export class SourceError extends Error {
  readonly reason: string;
  readonly position: SourcePosition;
  /** The whole text of the file at fault, when known. */
  readonly source: string | undefined;
  /** The imports and includes that led here, innermost first. */
  readonly chain: readonly SourcePosition[];

  constructor(reason: string, position: SourcePosition, source?: string, chain: readonly SourcePosition[] = []) {
    // The position is all that matters, and a stack costs more than rendering a small file.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(`${formatPosition(position)}: ${reason}`);
    Error.stackTraceLimit = stackTraceLimit;
    this.reason = reason;
    this.position = position;
    this.source = source;
    this.chain = chain;
  }

  /** The same fault, as seen from the file that imported this one. */
  importedFrom(position: SourcePosition): SourceError {
    return new SourceError(this.reason, this.position, this.source, [...this.chain, position]);
  }

  /** The message with an excerpt and the chain of imports. The excerpt may hold secrets: keep it out of logs. */
  describe(): string {
    const imports = this.chain.map((position) => `imported from ${formatPosition(position)}`);
    return [this.message, ...excerpt(this.source, this.position), ...imports].join('\n');
  }
}

export function formatPosition({ file, line, column }: SourcePosition): string {
  return `${file}:${line}:${column}`;
}

const EXCERPT_LINES = 3;
const EXCERPT_WIDTH = 160;

function excerpt(source: string | undefined, { line, column }: SourcePosition): string[] {
  const lines = source?.split(/\r\n|\r|\n/, line) ?? [];
  if (lines.length < line) return [];
  const first = Math.max(0, line - EXCERPT_LINES);
  const left = Math.max(0, column - EXCERPT_WIDTH + 20);
  const gutter = (label: string): string => `${label.padStart(String(line).length + 2)} | `;
  const shown = lines
    .slice(first)
    .map((text, index) => gutter(String(first + index + 1)) + text.slice(left, left + EXCERPT_WIDTH));
  return [...shown.map((text) => text.replaceAll('\t', ' ')), `${gutter('')}${' '.repeat(column - 1 - left)}^`];
}
