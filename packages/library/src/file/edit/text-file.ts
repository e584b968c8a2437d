import { readFileSync } from 'node:fs';
import { InvocationError } from '@brine/plugin';
import { compileRegex, type PyRegex, RegexFlag, str, truthy, unifiedDiff, type Value } from '@brine/values';
import { fromByteText, isBinary, toByteText, universalLinesOf } from '../content.ts';
import { exists, realPath } from '../paths.ts';
import { copyWithAccess, rewriteFile } from '../write.ts';

/** A change to a file that has been worked out but not made. */
export interface Edit {
  /** Empty when there is nothing to change. */
  readonly diff: string;
  write(): void;
}

/** Makes an edit on behalf of a function. Gives the diff, or only whether there is one. */
export function runEdit({ diff, write }: Edit, options: { dry_run: boolean; show_changes: boolean }): string | boolean {
  if (diff && !options.dry_run) write();
  return options.show_changes ? diff : diff !== '';
}

/** A file as byte text, which keeps whatever is not valid UTF-8 intact through an edit. */
export function readByteText(path: string): string {
  return readFileSync(path, 'latin1');
}

export function writeByteText(path: string, text: string, keepInode = false): void {
  rewriteFile(path, Buffer.from(text, 'latin1'), keepInode);
}

export function diffByteTexts(
  old: string,
  edited: string,
  split: (text: string) => string[] = universalLinesOf,
): string {
  return old === edited ? '' : unifiedDiff(split(old).map(fromByteText), split(edited).map(fromByteText)).join('');
}

/** A pattern that matches byte text, as a Python pattern of bytes does. */
export function byteRegex(pattern: string, flags = 0): PyRegex {
  return compileRegex(toByteText(pattern), flags | RegexFlag.ASCII);
}

/** The real path of a file that is fit for editing. */
export function editablePath(name: string, allowBinary = false): string {
  const path = realPath(name);
  if (!exists(path)) throw new InvocationError(`File not found: ${path}`);
  if (!allowBinary && isBinary({ path }))
    throw new InvocationError(`Cannot perform string replacements on a binary file: ${path}`);
  return path;
}

/** Keeps a copy under the same name with a suffix, unless the suffix is False or empty. */
export function keepCopy(path: string, suffix: Value, keepOwner = true): void {
  if (truthy(suffix)) copyWithAccess(path, path + str(suffix), keepOwner);
}

/** Python's `str.lstrip(characters)`. */
export function stripStart(text: string, characters: string): string {
  let start = 0;
  while (start < text.length && characters.includes(text.charAt(start))) start++;
  return text.slice(start);
}

export function withFinalNewline(text: string, newline = '\n'): string {
  return text === '' || text.endsWith(newline) ? text : text + newline;
}
