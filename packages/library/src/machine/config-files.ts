// What the small line-based files under /etc have in common.
import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { fieldsOf } from '@brine/grains';
import { unlessMissing } from '@brine/host';
import { ArgumentProblem, CommandError, param, paramKind } from '@brine/plugin';
import { repr, type Value } from '@brine/values';
import { linesOf } from '../file/content.ts';
import { attempt } from '../file/errors.ts';
import { rewriteFile } from '../file/write.ts';

/** A file's lines with their ends. A missing file has none. */
export function readLines(path: string): string[] {
  const bytes = attempt(`Could not read from file ${path}`, () => unlessMissing(() => readFileSync(path)));
  // Writing back what was decoded would damage it.
  if (bytes && !isUtf8(bytes)) throw new CommandError(`Could not read from file ${path}: it is not valid UTF-8`);
  return linesOf(bytes?.toString() ?? '');
}

/** Replaces a file's content in one step. Any line but the last gets an end if it lacks one. */
export function writeLines(path: string, lines: readonly string[]): void {
  const kept = lines.filter(Boolean);
  const text = kept.map((line, index) => (line.endsWith('\n') || index === kept.length - 1 ? line : `${line}\n`));
  attempt(`Could not write to file ${path}`, () => rewriteFile(path, Buffer.from(text.join(''))));
}

/** The words of each line that has any. */
export function rowsOf(text: string | readonly string[]): string[][] {
  return (typeof text === 'string' ? text.split('\n') : text).map(fieldsOf).filter((row) => row.length > 0);
}

/** The value of a shell-style `KEY=value` line, without its quotes. */
export function readSetting(path: string, key: string): string | undefined {
  const line = readLines(path).findLast((candidate) => candidate.trimStart().startsWith(`${key}=`));
  return line
    ?.slice(line.indexOf('=') + 1)
    .trim()
    .replace(/^(["'])(.*)\1$/, '$2');
}

/** Replaces the `KEY=` lines of a file. If it has none, `whenAbsent` decides. */
export function writeSetting(path: string, key: string, value: string, whenAbsent: 'append' | 'skip'): void {
  const lines = readLines(path);
  const isSetting = (line: string): boolean => line.trimStart().startsWith(`${key}=`);
  const wanted = `${key}=${value}\n`;
  const edited = lines.map((line) => (isSetting(line) ? wanted : line));
  if (lines.some(isSetting)) writeLines(path, edited);
  else if (whenAbsent === 'append') writeLines(path, [...lines, wanted]);
}

/** A line break would let one value turn into several entries. */
export function oneLine(text: string): string {
  if (/[\n\r\0]/.test(text)) throw new ArgumentProblem(`must be a single line, not ${repr(text)}`);
  return text;
}

const asLine = (value: Value): string => oneLine(param.text().convert(value));
const asLines = (value: Value): string[] => param.texts().convert(value).map(oneLine);

export const lineParam = paramKind<string, string>('one line of text', asLine);
export const linesParam = paramKind<string[], string | string[]>('text or a list of text', asLines);
