import { CommandError, StateFailure } from '@brine/plugin';
import { splitShellWords } from '../cmd/shell-words.ts';
import type { ExtractedArgs } from './extracted-params.ts';
import { type Contents, contentsOf, type Member, refuseEscapes, stepsOf } from './members.ts';
import type { KeepRule } from './staging.ts';
import { extractTar, listTar, parseTarOptions } from './tar.ts';
import { extractZip, runUnzip, withImpliedFolders, zipMembers } from './zip.ts';
import { readZip } from './zip-reader.ts';

/** An archive whose members are known to stay within the destination. */
export interface Archive {
  readonly contents: Contents;
  readonly described: ReadonlySet<string>;
  readonly keep: KeepRule | undefined;
  /** What `extract` will give, unless a program with options decides that. */
  readonly listing: string[] | undefined;
  /** Extracts into an empty folder, and gives the state's `extracted_files`, trimmed. */
  extract(folder: string): string[];
}

export function trimmed(lines: string[], limit: number | false, remark = true): string[] {
  if (limit === false || lines.length <= limit) return lines;
  return [...lines.slice(0, limit), ...(remark ? [`List trimmed after ${limit} files.`] : [])];
}

export function describedFolders(members: readonly Member[], strip = 0): Set<string> {
  return new Set(contentsOf(members, strip).dirs.map((name) => stepsOf(name).join('/')));
}

export function openTar(path: string, args: ExtractedArgs): Archive {
  const options = args.options === null ? undefined : parseTarOptions(args.options);
  const members = listTar(path, args.list_options, options?.filters);
  refuseEscapes(members);
  const listing = options
    ? undefined
    : trimmed(
        members.map(({ name }) => name.replace(/\/$/, '')),
        args.trim_output,
        false,
      );
  return {
    listing,
    contents: contentsOf(members, options?.strip),
    described: describedFolders(members, options?.strip),
    keep: options?.keep,
    extract(folder) {
      const printed = extractTar(path, folder, options, args.list_options);
      return listing ?? trimmed(printed, args.trim_output, false);
    },
  };
}

export function openZip(path: string, args: ExtractedArgs, label: string, destination: string): Archive {
  const entries = readZip(path);
  if (!args.password && entries.some(({ encrypted }) => encrypted)) {
    const remedy = "Please set the 'password' argument.";
    throw new StateFailure(`Archive ${label} is password-protected, but no password was specified. ${remedy}`);
  }
  const members = zipMembers(entries);
  refuseEscapes(members);
  const usesProgram = args.use_cmd_unzip ?? Boolean(args.options);
  const options = splitShellWords(args.options ?? '');
  const has = (letter: string): boolean => options.some((word) => word.startsWith('-') && word.includes(letter));
  if (has('d') || has('f') || has('B')) throw new CommandError('The unzip options -d, -f and -B are not supported');
  return {
    contents: contentsOf(withImpliedFolders(members)),
    described: !usesProgram && args.extract_perms ? describedFolders(members) : new Set(),
    listing: usesProgram
      ? undefined
      : trimmed(
          members.map(({ name }) => name),
          args.trim_output,
        ),
    keep: has('n') ? 'existing' : has('u') ? 'newer' : undefined,
    extract(folder) {
      if (!usesProgram) extractZip(entries, folder, args);
      const lines = usesProgram
        ? runUnzip(path, folder, options, args.password).map((line) => line.replace(`${folder}/`, () => destination))
        : members.map(({ name }) => name);
      return trimmed(lines, args.trim_output);
    },
  };
}
