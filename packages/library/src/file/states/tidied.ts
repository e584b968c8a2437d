import { lstatSync, readdirSync, rmdirSync, type Stats, statSync } from 'node:fs';
import { type Args, type Foresight, failed, type Outcome, param, StateFailure, succeeded } from '@brine/plugin';
import { compareText, compileRegex, numeric, str, type Value } from '@brine/values';
import { defineFileState, failUnlessAbsolute, pathParam } from '../define.ts';
import { causeOf } from '../errors.ts';
import { foresightOf } from '../foresight.ts';
import { baseName, isDirectory, isTaken, joinPath, walk } from '../paths.ts';
import { removePath } from '../trees.ts';

const params = {
  name: pathParam,
  age: param.number(0),
  matches: param.texts(null),
  rmdirs: param.flag(false),
  size: param.value(0),
  exclude: param.texts(null),
  full_path_match: param.flag(false),
  followlinks: param.flag(false),
  time_comparison: param.text('atime'),
  age_size_logical_operator: param.text('OR'),
  age_size_only: param.text(null),
  rmlinks: param.flag(true),
  kwargs: param.ignoredKeywords(),
};

const DAY_MS = 86_400_000;

/** A guess could delete the wrong files, so a word that is not known fails. */
function choice<T extends string>(argument: string, given: string, known: readonly T[]): T {
  const found = known.find((word) => word === given.toLowerCase());
  if (!found) throw new StateFailure(`'${argument}' must be one of ${known.join(', ')}, not '${given}'`);
  return found;
}

/** `10K` and `10KiB` count in 1024s, and `10KB` in thousands. */
function parseSize(size: Value): number {
  if (numeric(size) !== undefined) return Number(numeric(size));
  const [, number, prefix = '', suffix] =
    /^\s*(\d+\.?\d*|\.\d+)\s*([kmgtpezy]?)(i?b)?\s*$/.exec(str(size).toLowerCase()) ?? [];
  if (number === undefined)
    throw new StateFailure(`'size' must be a number of bytes or such as 10K, not '${str(size)}'`);
  return Math.floor(Number(number) * (suffix === 'b' ? 1000 : 1024) ** (prefix ? 'kmgtpezy'.indexOf(prefix) + 1 : 0));
}

function limitsOf(args: Args<typeof params>): (stats: Stats) => boolean {
  const time = choice('time_comparison', args.time_comparison, ['atime', 'ctime', 'mtime']);
  const needsBoth = choice('age_size_logical_operator', args.age_size_logical_operator, ['and', 'or']) === 'and';
  const size = parseSize(args.size);
  const localDay = (date: Date): number => Date.UTC(date.getFullYear(), date.getMonth(), date.getDate()) / DAY_MS;
  const isOld = (stats: Stats): boolean => Math.abs(localDay(new Date()) - localDay(stats[time])) >= args.age;
  const isLarge = (stats: Stats): boolean => (stats.isDirectory() || stats.isSymbolicLink() ? 0 : stats.size) >= size;
  if (args.age_size_only)
    return choice('age_size_only', args.age_size_only, ['age', 'size']) === 'age' ? isOld : isLarge;
  // A limit that was left at zero is no limit, and must not let everything through.
  if (needsBoth || size === 0 || args.age === 0) return (stats) => isOld(stats) && isLarge(stats);
  return (stats) => isOld(stats) || isLarge(stats);
}

export const tidied = defineFileState({
  name: 'file.tidied',
  doc: 'Removes the files below a folder that match a pattern and have reached an age in days, or a size.',
  params,
  plan(_, args) {
    const { name } = args;
    failUnlessAbsolute(name);
    if (!isDirectory(name)) return failed(`${name} does not exist or is not a directory.`);
    const isDue = limitsOf(args);
    const matchesAny = (path: string, patterns: string[]): boolean =>
      patterns.some((pattern) => compileRegex(pattern).match(args.full_path_match ? path : baseName(path)));
    const levels = [...walk(name, { deepestFirst: true, followLinks: args.followlinks })];
    const removed = levels
      .flatMap(({ files, folders }) => [...files, ...folders])
      .filter((path) => {
        const stats = lstatSync(path, { throwIfNoEntry: false });
        if (!stats || (stats.isSymbolicLink() && !args.rmlinks) || (stats.isDirectory() && !args.rmdirs)) return false;
        return isDue(stats) && matchesAny(path, args.matches ?? ['']) && !matchesAny(path, args.exclude ?? []);
      });
    if (removed.length === 0) return succeeded(`Nothing to remove from directory ${name}`);
    return {
      comment: `${name} is set for tidy`,
      changes: { removed },
      apply() {
        const done: string[] = [];
        try {
          for (const path of removed) if (removePath(path) || !isTaken(path)) done.push(path);
        } catch (error) {
          return failed(causeOf(error), { removed: done });
        }
        return succeeded(`Removed ${removed.length} files or directories from directory ${name}`, { removed });
      },
    };
  },
});

/** Removes an empty folder, after the empty ones below it if `recurse`. `olderThan` is in days. */
export function removeEmptyFolders(
  top: string,
  recurse: boolean,
  olderThan: number | null,
  remove: (path: string) => void = rmdirSync,
) {
  const below = recurse ? [...walk(top, { deepestFirst: true })].flatMap(({ folders }) => folders) : [];
  const deleted: string[] = [];
  const errors: string[][] = [];
  for (const path of [...below, top]) {
    if (olderThan && statSync(path).mtimeMs >= Date.now() - olderThan * DAY_MS) continue;
    try {
      remove(path);
      deleted.push(path);
    } catch (error) {
      errors.push([path, causeOf(error)]);
    }
  }
  return { deleted, errors, result: errors.length === 0 && (recurse || deleted.length > 0) };
}

export const pruned = defineFileState({
  name: 'file.pruned',
  doc: 'Removes a folder if it is empty, and with recurse the empty folders below it first.',
  params: {
    name: pathParam,
    recurse: param.flag(false),
    ignore_errors: param.flag(false),
    older_than: param.integer(null),
  },
  plan(_, { name, ignore_errors, older_than, ...args }) {
    failUnlessAbsolute(name);
    if (!isDirectory(name)) return succeeded(`Directory ${name} is not present`);
    const recurse = args.recurse || ignore_errors;
    const prune = (remove: (path: string) => void): Outcome => {
      const { deleted, errors, result } = removeEmptyFolders(name, recurse, older_than, remove);
      if (!result && !ignore_errors) return failed(`Failed to remove directory ${name}`, { deleted, errors });
      if (!recurse) return succeeded(`Removed directory ${name}`, { deleted: name });
      if (deleted.length === 0) return succeeded('');
      return succeeded(`Recursively removed empty directories under ${name}`, { deleted: deleted.sort(compareText) });
    };
    const foresee = (): Foresight => {
      const gone = new Set<string>();
      const outcome = prune((path) => {
        if (readdirSync(path).some((entry) => !gone.has(joinPath(path, entry)))) throw new StateFailure('Not empty');
        gone.add(path);
      });
      return { ...foresightOf(outcome), isSettled: outcome.result === true && !outcome.changes };
    };
    return {
      comment: `Directory ${name} is set for removal`,
      changes: { deleted: name },
      foresee,
      apply: () => prune(rmdirSync),
    };
  },
});
