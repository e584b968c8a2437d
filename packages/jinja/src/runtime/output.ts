import { SourceError, type SourcePosition, TextPositions } from '@brine/values';
import { checkTextLength, LIMITS, limitError } from '../limits.ts';
import type { Rendering, TemplateSource } from '../types.ts';

const positions = new WeakMap<TemplateSource, TextPositions>();

export function positionIn(template: TemplateSource, offset: number): SourcePosition {
  const known = positions.get(template) ?? new TextPositions(template.source, template.file);
  positions.set(template, known);
  return known.at(offset);
}

const MAX_CHAIN = 20;
const BATCH_LENGTH = 16_384;

/** Notes that `error` was reached from `position`, if that is in another file. */
export function reachedFrom(error: SourceError, position: SourcePosition): SourceError {
  const last = error.chain.at(-1) ?? error.position;
  return last.file === position.file || error.chain.length >= MAX_CHAIN ? error : error.importedFrom(position);
}

/** Text that one template wrote, with where each piece came from. */
export class Output implements Rendering {
  private readonly template: TemplateSource;
  /** For each piece, its offset in `text` and then its offset in the source, inverted if the piece was computed. */
  private readonly marks: number[] = [];
  /** Pieces that an include, block or macro wrote, by their index in `marks`. */
  private nested: Map<number, Output> | undefined;
  private settled = '';
  private recent = '';
  private length = 0;

  constructor(template: TemplateSource) {
    this.template = template;
  }

  get text(): string {
    return this.settled + this.recent;
  }

  writeLiteral(text: string, at: number): void {
    if (text === '') return;
    checkTextLength(this.length + text.length);
    if (this.marks.push(this.length, at) > 2 * LIMITS.listItems) throw limitError('pieces of output', LIMITS.listItems);
    this.length += text.length;
    this.recent += text;
    if (this.recent.length < BATCH_LENGTH) return;
    // Reading a character makes V8 flatten the string, so its many small pieces die young.
    this.recent.charCodeAt(0);
    this.settled += this.recent;
    this.recent = '';
  }

  write(text: string, at: number): void {
    this.writeLiteral(text, ~at);
  }

  append(inner: Output, at: number): void {
    if (inner.length === 0) return;
    this.nested ??= new Map();
    this.nested.set(this.marks.length, inner);
    this.write(inner.text, at);
  }

  errorAt(offset: number, reason: string): SourceError {
    const { marks, template } = this;
    const index = this.pieceAt(offset);
    const [start = 0, at = 0] = marks.slice(index, index + 2);
    // The source has plain newlines, whatever sequence was written for them.
    const within = this.text.slice(start, offset).replaceAll('\r\n', '\n').length;
    const position = positionIn(template, at < 0 ? ~at : at + within);
    const inner = this.nested?.get(index)?.errorAt(offset - start, reason);
    return inner ? reachedFrom(inner, position) : new SourceError(reason, position, template.source);
  }

  private pieceAt(offset: number): number {
    let [low, high] = [0, this.marks.length / 2 - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((this.marks[middle * 2] as number) <= offset) low = middle;
      else high = middle - 1;
    }
    return low * 2;
  }
}
