import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { compareText, compileGlob, type Dict, hasGlob, str, textsAt } from '@brine/values';
import { statPath, unlessUnreachable } from './stat-cache.ts';

/** The environment that stands for any other, and the word in its roots that is replaced by the name asked for. */
const ANY_ENV = '__env__';

/** The folders of an environment under a setting such as `file_roots`, in order of precedence. */
export function foldersOf(setting: Dict, saltenv: string): string[] {
  const key = setting.keys().find((name) => str(name) === saltenv);
  const patterns = key === undefined ? dynamicPatterns(setting, saltenv) : textsAt(setting, key);
  return patterns.flatMap((pattern) => expandGlob(resolve(pattern)));
}

function dynamicPatterns(setting: Dict, saltenv: string): string[] {
  // The name comes from a minion, and must stay one plain component of the path.
  const isPlain = /^(?!\.\.?$)[^/\0*?[]+$/.test(saltenv);
  return textsAt(setting, ANY_ENV)
    .filter((pattern) => isPlain || !pattern.includes(ANY_ENV))
    .map((pattern) => pattern.split(ANY_ENV).join(saltenv));
}

function expandGlob(pattern: string): string[] {
  if (!hasGlob(pattern)) return [pattern];
  let folders = ['/'];
  for (const part of pattern.split('/')) {
    folders = folders.flatMap((folder) => matchingNames(folder, part).map((name) => join(folder, name)));
  }
  return folders.filter((folder) => statPath(folder)?.isDirectory());
}

function matchingNames(folder: string, part: string): string[] {
  if (!hasGlob(part)) return [part];
  const names = unlessUnreachable(() => readdirSync(folder)) ?? [];
  const visible = part.startsWith('.') ? names : names.filter((name) => !name.startsWith('.'));
  return visible.filter(compileGlob(part)).sort(compareText);
}
