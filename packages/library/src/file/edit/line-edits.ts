import { CommandError } from '@brine/plugin';
import { compileRegex, RegexFlag } from '@brine/values';
import { fromByteText, toByteText, universalLinesOf } from '../content.ts';
import { attempt } from '../errors.ts';

export interface LineRequest {
  readonly content: string | null;
  readonly match: string | null;
  readonly mode: string | null;
  readonly location: string | null;
  readonly before: string | null;
  readonly after: string | null;
  readonly indent: boolean;
}

/** The lines of a file, as byte text. After a final line break comes one empty line, which patterns can match. */
class Lines {
  readonly all: string[];
  private readonly content: string;
  private readonly indent: boolean;

  constructor(text: string, { content, indent }: LineRequest) {
    this.all = universalLinesOf(text);
    if (endOf(text)) this.all.push('');
    this.content = toByteText(content ?? '');
    this.indent = indent;
  }

  /** The lines that match a pattern, or that hold it literally. */
  find(pattern: string | null): number[] {
    if (!pattern) return [];
    const regex = attempt(`Invalid pattern '${pattern}'`, () => compileRegex(pattern, RegexFlag.DOTALL));
    return this.all
      .map(fromByteText)
      .flatMap((line, index) => (regex.search(line) || line.includes(pattern) ? [index] : []));
  }

  findOne(pattern: string | null, argument: string): number | undefined {
    const [index, another] = this.find(pattern);
    if (another !== undefined)
      throw new CommandError(`Found more than expected occurrences in "${argument}" expression`);
    return index;
  }

  /** The new line, indented like the one at `model`. */
  styledLike(model: number): string {
    if (!this.indent) return this.content;
    return (/^[ \t]*/.exec(this.all.at(model) ?? '')?.[0] ?? '') + this.content.replace(/^[ \t-\r]+/, '');
  }

  /** Inserts the new line at `index`, unless the line at `neighbour` is that already. */
  insertOnce(index: number, model: number, neighbour: number): void {
    const present = this.all[neighbour];
    const line = this.styledLike(model);
    const isPresent = present !== undefined && [this.content, line].map(withoutEnd).includes(withoutEnd(present));
    if (!isPresent) this.all.splice(index, 0, line);
  }

  insertAt(location: string): void {
    if (location === 'start') this.all.unshift(endedLike(this.all[0] ?? '', this.content));
    else if (location === 'end') this.all.push(this.all.length > 0 ? this.styledLike(-1) : this.content);
    else throw new CommandError(`Unknown location: "${location}". Use start or end.`);
  }

  text(): string {
    const { all } = this;
    for (const [index, line] of all.slice(0, -1).entries()) {
      if (!endOf(line)) all[index] = endedLike(all[Math.max(index - 1, 1)] ?? '', line);
    }
    return all.join('');
  }
}

const endOf = (line: string): string => /(?:\r\n|\r|\n)$/.exec(line.slice(-2))?.[0] ?? '';
const withoutEnd = (line: string): string => line.replace(/[\r\n]+$/, '');
const endedLike = (model: string, line: string): string => line.replace(/[ \t-\r]+$/, '') + (endOf(model) || '\n');

function matchOf({ match, before, after, content }: LineRequest): string | null {
  return !match && before === null && after === null ? content : match;
}

function deleteLine(lines: Lines, request: LineRequest): void {
  const matches = lines.find(matchOf(request));
  const doomed = lines.all[matches[0] ?? -1];
  for (const index of matches.reverse()) if (lines.all[index] === doomed) lines.all.splice(index, 1);
}

function replaceLine(lines: Lines, request: LineRequest): void {
  const [index] = lines.find(matchOf(request));
  if (index !== undefined) lines.all[index] = lines.styledLike(index);
}

function insertLine(lines: Lines, request: LineRequest): void {
  if (request.location) {
    lines.insertAt(request.location);
    return;
  }
  if (lines.all.length === 0 || !(request.before || request.after)) {
    throw new CommandError('On insert either "location" or "before/after" conditions are required.');
  }
  const [before, after] = [lines.findOne(request.before, 'before'), lines.findOne(request.after, 'after')];
  if (before !== undefined) lines.insertOnce(before, before, before - 1);
  else if (after !== undefined) lines.insertOnce(after + 1, after, after + 1);
  else throw new CommandError('Neither before or after was found in file');
}

function ensureLine(lines: Lines, request: LineRequest): void {
  const [after, before] = [lines.findOne(request.after, 'after'), lines.findOne(request.before, 'before')];
  if (before !== undefined && after !== undefined) {
    const between = before - after - 1;
    if (lines.all.some((line) => line.trimStart() === toByteText(request.content ?? ''))) return;
    if (between !== 0 && between !== 1)
      throw new CommandError('Found more than one line between boundaries "before" and "after".');
    lines.all.splice(after + 1, between, lines.styledLike(after));
  } else if (before !== undefined) lines.insertOnce(before, before - 1, before - 1);
  else if (after !== undefined) lines.insertOnce(after + 1, after, after + 1);
  else
    throw new CommandError(
      'Wrong conditions? Unable to ensure line without knowing where to put it before and/or after.',
    );
}

const MODES = new Map([
  ['delete', deleteLine],
  ['replace', replaceLine],
  ['insert', insertLine],
  ['ensure', ensureLine],
]);

export const NO_MODE = 'Mode was not defined. How to process the file?';

/** The byte text of a file after a `file.line`. */
export function editLines(text: string, request: LineRequest): string {
  if (request.mode === null) throw new CommandError(NO_MODE);
  const mode = request.mode.toLowerCase();
  const edit = MODES.get(mode);
  if (!edit) throw new CommandError(`Unknown mode: "${mode}"`);
  if (request.content === null && mode !== 'delete')
    throw new CommandError('Content can only be empty if mode is "delete"');
  const lines = new Lines(text, request);
  edit(lines, request);
  return lines.text();
}
