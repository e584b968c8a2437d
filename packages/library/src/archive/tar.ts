import { runProgram, which } from '@brine/host';
import { CommandError } from '@brine/plugin';
import { splitLines } from '@brine/values';
import { splitShellWords } from '../cmd/shell-words.ts';
import type { Member } from './members.ts';
import type { KeepRule } from './staging.ts';

function runTar(args: readonly string[], cwd?: string): string[] {
  const tar = which('tar');
  if (!tar) throw new CommandError('tar command not available, it might not be installed on minion');
  const { status, stdout, stderr } = runProgram(tar, args, { cwd });
  // After a short write, tar does not ask the system for the cause.
  const complaint = stderr.replaceAll(`${tar}: `, 'tar: ').replace(/Wrote only .*/, '$& (no space left on device)');
  if (status !== 0) throw new CommandError(complaint.trim() || `tar ended with status ${status}`);
  return splitLines(stdout);
}

const QUOTED = /"((?:[^"\\]|\\.)*)"/g;
const ESCAPES: Readonly<Record<string, string>> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

function unquote(text: string): string {
  const bytes = text.replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
    code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
  );
  return Buffer.from(bytes, 'latin1').toString();
}

/** GNU tar recognises the compression. `decompressor` is a command for one that it does not know. */
export function listTar(path: string, decompressor?: string | null, filters: readonly string[] = []): Member[] {
  // Without --absolute-names, tar would hide the very prefixes that must be refused.
  const args = ['-tv', '--absolute-names', '--numeric-owner', '--quoting-style=c', '--force-local', ...filters];
  const lines = runTar([...args, ...(decompressor ? ['-I', decompressor] : []), '-f', path]);
  if (lines.length === 0 && filters.length === 0) throw new CommandError('it is empty, or is not a tar archive');
  return lines.flatMap((line): Member | [] => {
    const [name, target] = Array.from(line.matchAll(QUOTED), ([, text = '']) => unquote(text));
    // A volume label is listed, but is no file.
    if (name === undefined || line.startsWith('V')) return [];
    if (line.startsWith('d')) return { name: name.replace(/\/*$/, '/'), kind: 'directory' };
    return line.startsWith('l') ? { name, kind: 'symlink' } : { name, kind: 'file', sameAs: target };
  });
}

/** The `options` of `archive.extracted`, for a tar archive. */
export interface TarOptions {
  readonly args: readonly string[];
  readonly strip: number;
  /** Those of `args` that leave members out. */
  readonly filters: readonly string[];
  readonly keep: KeepRule | undefined;
}

export function parseTarOptions(options: string): TarOptions {
  const words = splitShellWords(options).filter((word) => !['v', '-v', '--verbose'].includes(word));
  const bundled = words[0]?.startsWith('-') === false ? (words.shift() ?? '').replace(/[xfv]/g, '') : '';
  const has = (long: RegExp, letter = ' '): boolean =>
    bundled.includes(letter) ||
    words.some((word) => long.test(word) || (/^-[a-zA-Z]+$/.test(word) && word.includes(letter)));
  if (has(/^(--abs)/, 'P') || has(/^(--dir|-C)/, 'C') || has(/^--one-top-level=(\/|.*\.\.)/)) {
    throw new CommandError("The 'options' may not make tar write outside 'name', as -C and -P would");
  }
  const unsupported = words.find((word) =>
    /^--(backup|suffix|recursive-unlink|keep-directory-symlink|no-overwrite-dir)/.test(word),
  );
  if (unsupported) throw new CommandError(`The tar option ${unsupported} is not supported`);
  const keepsAll = has(/^--(skip|keep)-old-files$/, 'k');
  return {
    args: [`xv${bundled}`, ...words],
    strip: Number(/--strip(?:-components)?[\s=]+["']?(\d+)/.exec(options)?.[1] ?? 0),
    filters: words.filter((word, index) => word.startsWith('--exclude') || words[index - 1] === '--exclude'),
    keep: keepsAll ? 'existing' : has(/^--keep-newer-files$/) ? 'newer' : undefined,
  };
}

/** Extracts into an empty folder, and gives the lines that tar printed. */
export function extractTar(path: string, folder: string, options?: TarOptions, decompressor?: string | null): string[] {
  const args = options?.args ?? ['-x', '--preserve-permissions', ...(decompressor ? ['-I', decompressor] : [])];
  return runTar([...args, '--force-local', '-f', path], folder);
}
