import { closeSync, openSync, statSync, utimesSync } from 'node:fs';
import { failed, param, succeeded } from '@brine/plugin';
import { makeDirectories } from '../access.ts';
import { defineFileState, failUnlessAbsolute, pathParam } from '../define.ts';
import { lackOfFolder } from '../foresight.ts';
import { dirName, exists, isDirectory, isLink, isTaken, normalizePath } from '../paths.ts';
import { removePath } from '../trees.ts';

const nameOnly = { name: pathParam, kwargs: param.ignoredKeywords() };

export const absent = defineFileState({
  name: 'file.absent',
  doc: 'Removes a file, a link, or a folder with all that it holds.',
  params: nameOnly,
  plan(_, { name }) {
    failUnlessAbsolute(name);
    if (/^\/+$/.test(normalizePath(name))) return failed('Refusing to make "/" absent');
    if (!isTaken(name)) return succeeded(`File ${name} is not present`);
    const kind = isDirectory(name) && !isLink(name) ? 'Directory' : 'File';
    const changes = { removed: name };
    return {
      comment: `${kind} ${name} is set for removal`,
      changes,
      apply() {
        removePath(name);
        return succeeded(`Removed ${kind.toLowerCase()} ${name}`, changes);
      },
    };
  },
});

export const existsState = defineFileState({
  name: 'file.exists',
  doc: 'Fails unless a path exists. It changes nothing.',
  params: nameOnly,
  plan: (_, { name }) =>
    exists(name) ? succeeded(`Path ${name} exists`) : failed(`Specified path ${name} does not exist`),
});

export const missing = defineFileState({
  name: 'file.missing',
  doc: 'Fails if a path exists. It changes nothing.',
  params: nameOnly,
  plan: (_, { name }) =>
    exists(name) ? failed(`Specified path ${name} exists`) : succeeded(`Path ${name} is missing`),
});

/** Creates a file if need be, and sets its times in seconds since the epoch. Null means now. */
export function touchPath(path: string, atime: number | null, mtime: number | null): void {
  if (!exists(path)) closeSync(openSync(path, 'a'));
  const now = Date.now() / 1000;
  utimesSync(path, atime ?? now, mtime ?? now);
}

export const timeParams = { atime: param.number(null), mtime: param.number(null) };

export const touch = defineFileState({
  name: 'file.touch',
  doc: 'Creates an empty file, or sets the times of one that exists. Without atime or mtime it changes them on every run.',
  params: { name: pathParam, ...timeParams, makedirs: param.flag(false) },
  plan(_, { name, atime, mtime, makedirs }) {
    failUnlessAbsolute(name);
    const stats = exists(name) ? statSync(name) : undefined;
    const isSet = (wanted: number | null, actualMs: number): boolean =>
      wanted === null || Math.abs(wanted * 1000 - actualMs) < 1;
    if (stats && (atime ?? mtime) !== null && isSet(atime, stats.atimeMs) && isSet(mtime, stats.mtimeMs)) {
      return succeeded(`File ${name} exists and has the correct times`);
    }
    const changes = stats ? { touched: name } : { new: name };
    return {
      comment: stats ? `Times set to be updated on file ${name}` : `File ${name} is set to be created`,
      changes,
      foresee: () => ({
        isRoutine: stats && (atime ?? mtime) === null,
        ...lackOfFolder(name, makedirs, `Directory not present to touch file ${name}`),
      }),
      apply() {
        if (makedirs) makeDirectories(dirName(name));
        if (!isDirectory(dirName(name))) return failed(`Directory not present to touch file ${name}`);
        touchPath(name, atime, mtime);
        const kind = stats?.isDirectory() ? 'directory' : 'file';
        return succeeded(stats ? `Updated times on ${kind} ${name}` : `Created empty file ${name}`, changes);
      },
    };
  },
});
