import { resolve } from 'node:path';
import type { Logger } from '@brine/host';
import { compileGlob, Dict, dictAt, listAt, str, truthy, type Value } from '@brine/values';
import { must } from '../../entry.ts';
import { daemonPattern, regexFault } from '../figures.ts';
import { MASKS } from './kernel.ts';

/** One key of `files`. */
export interface Rule {
  readonly path: string;
  readonly mask: number;
  readonly recurses: boolean;
  readonly addsFolders: boolean;
  excludes(path: string): boolean;
}

const DEFAULT_MASK = ['create', 'delete', 'modify'];

function exclusionsOf(options: Dict): { pattern: string; isRegex: boolean }[] {
  return (listAt(options, 'exclude') ?? []).flatMap((item) =>
    (item instanceof Dict ? [...item] : [[item, null] as const]).map(([pattern, how]) => ({
      pattern: str(pattern),
      isRegex: how instanceof Dict && truthy(how.get('regex')),
    })),
  );
}

export function readRule([path, given]: [Value, Value], log: Logger): Rule {
  const options = given as Dict;
  const tests = exclusionsOf(options).map(({ pattern, isRegex }): ((text: string) => unknown) => {
    const matching = isRegex && daemonPattern(pattern, 'search', log);
    if (matching) return (text) => matching([text]).length > 0;
    return pattern.includes('*') ? compileGlob(pattern) : (text) => text.startsWith(pattern);
  });
  const names = (listAt(options, 'mask') ?? DEFAULT_MASK) as (keyof typeof MASKS)[];
  return {
    path: resolve(str(path)),
    mask: names.reduce((mask, name) => mask | MASKS[name], 0),
    recurses: options.get('recurse') === true,
    addsFolders: options.get('auto_add') === true,
    excludes: (text) => tests.some((test) => test(text)),
  };
}

function ruleFault(options: Value): string | undefined {
  if (!(options instanceof Dict)) return must('inotify', 'be a list of dictionaries');
  if (!['mask', 'recurse', 'auto_add'].some((key) => options.has(key))) {
    return must('inotify', 'contain mask, recurse or auto_add items');
  }
  const flag = ['auto_add', 'recurse'].find((key) => options.has(key) && typeof options.get(key) !== 'boolean');
  if (flag) return `Configuration for inotify beacon ${flag} must be boolean.`;
  const list = ['mask', 'exclude'].find((key) => options.has(key) && !listAt(options, key));
  if (list) return `Configuration for inotify beacon ${list} must be list.`;
  const unknown = listAt(options, 'mask')?.find((name) => !Object.hasOwn(MASKS, str(name)));
  if (unknown !== undefined) return `Configuration for inotify beacon invalid mask option ${str(unknown)}.`;
  return exclusionsOf(options)
    .map(({ pattern, isRegex }) => (isRegex ? regexFault(pattern) : undefined))
    .find(Boolean);
}

export function inotifyFault(settings: Dict): string | undefined {
  if (!settings.has('files')) return must('inotify', 'include files');
  const files = dictAt(settings, 'files');
  if (!files) return 'Configuration for inotify beacon invalid, files must be a dict.';
  return files.values().map(ruleFault).find(Boolean);
}
