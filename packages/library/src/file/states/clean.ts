import { relative } from 'node:path';
import { isInside } from '@brine/host';
import type { StateContext } from '@brine/plugin';
import { type Dict, textAt } from '@brine/values';
import { passesPatterns } from '../path-patterns.ts';
import { dirName, expandUser, isDirectory, normalizePath, walk } from '../paths.ts';
import { pathsOfRecurse } from './recurse-layout.ts';

/** What `clean` would remove. `all` also lists what is inside each of `topmost`. */
export interface Unwanted {
  readonly all: string[];
  readonly topmost: string[];
}

function everythingIn(folder: string): string[] {
  return [...walk(folder)].flatMap(({ files, folders }) => [...files, ...folders]);
}

/** The paths that a required file state answers for. */
function claimsOf(context: StateContext, root: string, chunk: Dict): string[] {
  const path = normalizePath(expandUser(textAt(chunk, 'name') ?? ''));
  if (chunk.get('state') !== 'file') return [];
  if (chunk.get('fun') === 'recurse') return [path, ...pathsOfRecurse(context, path, chunk)];
  return isDirectory(path) && isInside(root, path) ? [path, ...everythingIn(path)] : [path];
}

/** All that lies below `root` and is not kept, claimed by a required state, excluded, or a folder above any of those. */
export function findUnwanted(
  context: StateContext,
  root: string,
  kept: readonly string[],
  excluded: string[] | null,
): Unwanted {
  const present = everythingIn(root);
  const spared = new Set<string>();
  const claimed = context.requisites().flatMap((chunk) => claimsOf(context, root, chunk));
  const exempt = present.filter((path) => !passesPatterns(relative(root, path), null, excluded));
  for (const start of [...kept, ...claimed, ...exempt]) {
    for (let path = normalizePath(start); !spared.has(path); path = dirName(path)) spared.add(path);
  }
  const all = present.filter((path) => !spared.has(normalizePath(path)));
  const doomed = new Set(all);
  return { all, topmost: all.filter((path) => !doomed.has(dirName(path))) };
}
