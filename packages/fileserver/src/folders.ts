import { resolve } from 'node:path';
import { expandGlob, statPath } from '@brine/host';
import { compileGlob, type Dict, hasGlob, str, textsAt } from '@brine/values';

/** The environment that stands for any other, and the word in its roots that is replaced by the name asked for. */
const ANY_ENV = '__env__';

/** The folders of an environment under a setting such as `file_roots`, in order of precedence. */
export function foldersOf(setting: Dict, saltenv: string): string[] {
  const key = setting.keys().find((name) => str(name) === saltenv);
  const patterns = key === undefined ? dynamicPatterns(setting, saltenv) : textsAt(setting, key);
  return patterns.flatMap((pattern) => matchingFolders(resolve(pattern)));
}

function dynamicPatterns(setting: Dict, saltenv: string): string[] {
  // The name comes from a minion, and must stay one plain component of the path.
  const isPlain = /^(?!\.\.?$)[^/\0*?[]+$/.test(saltenv);
  return textsAt(setting, ANY_ENV)
    .filter((pattern) => isPlain || !pattern.includes(ANY_ENV))
    .map((pattern) => pattern.split(ANY_ENV).join(saltenv));
}

function matchingFolders(pattern: string): string[] {
  if (!hasGlob(pattern)) return [pattern];
  return expandGlob(pattern, compileGlob).filter((path) => statPath(path)?.isDirectory());
}
