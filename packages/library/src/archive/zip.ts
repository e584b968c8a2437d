import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { isInside, runProgram, which } from '@brine/host';
import { CommandError } from '@brine/plugin';
import { splitLines } from '@brine/values';
import type { Member } from './members.ts';
import type { ZipEntry } from './zip-reader.ts';

function kindOf({ name, mode }: ZipEntry): Member['kind'] {
  if (name.endsWith('/')) return 'directory';
  return (mode & fs.constants.S_IFMT) === fs.constants.S_IFLNK ? 'symlink' : 'file';
}

export function zipMembers(entries: readonly ZipEntry[]): Member[] {
  return entries.map((entry) => ({ name: entry.name, kind: kindOf(entry) }));
}

/** Salt's listing of a zip archive also has the folder of each file. */
export function withImpliedFolders(members: readonly Member[]): Member[] {
  const folders = members.map(({ name, kind }) => (kind === 'symlink' ? '' : name.slice(0, name.lastIndexOf('/') + 1)));
  const unique = [...new Set(folders)].filter(Boolean).map((name): Member => ({ name, kind: 'directory' }));
  return [...unique, ...members.filter(({ kind }) => kind !== 'directory')];
}

interface UnzipOptions {
  readonly password: string | null;
  readonly extract_perms: boolean;
}

/** Extracts entries that have passed `refuseEscapes` into an empty folder. */
export function extractZip(entries: readonly ZipEntry[], folder: string, options: UnzipOptions): void {
  for (const entry of entries) {
    const [path, kind] = [join(folder, entry.name), kindOf(entry)];
    fs.mkdirSync(kind === 'directory' ? path : dirname(path), { recursive: true });
    if (kind === 'file') fs.writeFileSync(path, entry.read(options.password));
    if (kind !== 'symlink') continue;
    const target = entry.read(options.password).toString();
    const refusal = `Refusing to extract '${entry.name}': symlink target`;
    if (target.startsWith('/')) throw new CommandError(`${refusal} is an absolute path`);
    if (!isInside(folder, join(dirname(path), target))) {
      throw new CommandError(`${refusal} would be outside extraction directory`);
    }
    fs.symlinkSync(target, path);
  }
  if (!options.extract_perms) return;
  // Last, since a folder's mode may forbid writing to it.
  for (const entry of entries.toReversed()) {
    if (entry.mode !== 0 && kindOf(entry) !== 'symlink') fs.chmodSync(join(folder, entry.name), entry.mode & 0o7777);
  }
}

/** `unzip` reads further options from its environment, which other users cannot see. */
export function unzipEnvironment(password: string | null): Record<string, string> {
  if (password?.includes('"')) throw new CommandError('The unzip command cannot be given a password with a " in it');
  // With no password at all, it would ask for one.
  return { UNZIP: `-P "${(password ?? 'none').replaceAll('\\', '\\\\')}"` };
}

/** Extracts into an empty folder with the `unzip` program, and gives what it printed. */
export function runUnzip(path: string, folder: string, options: readonly string[], password: string | null): string[] {
  const unzip = which('unzip');
  if (!unzip)
    throw new CommandError('archive.cmd_unzip function not available, unzip might not be installed on minion');
  const { status, stdout, stderr } = runProgram(unzip, [...options, path, '-d', folder], {
    env: unzipEnvironment(password),
  });
  if (status !== 0) throw new CommandError(stderr.trim() || stdout.trim());
  return splitLines(stdout.trimEnd());
}
