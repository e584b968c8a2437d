import * as fs from 'node:fs';
import { resolve } from 'node:path';
import { findUser } from '@brine/host';
import { compareText, fnmatch, hasGlob } from '@brine/values';

// Paths by the rules of Python's os.path, which show in comments and results. Node's differ at trailing slashes.

export function expandUser(path: string): string {
  const [, user, rest = ''] = /^~([^/]*)(.*)$/s.exec(path) ?? [];
  if (user === undefined) return path;
  const home = user ? findUser(user)?.home : (process.env.HOME ?? findUser(process.getuid?.() ?? 0)?.home);
  return home === undefined ? path : home.replace(/\/+$/, '') + rest || '/';
}

export function expandVariables(path: string): string {
  return path.replace(/\$(?:(\w+)|\{([^}]*)\})/g, (whole, bare, braced) => process.env[bare ?? braced] ?? whole);
}

export function isAbsolute(path: string): boolean {
  return path.startsWith('/');
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

export function dirName(path: string): string {
  const head = path.slice(0, path.lastIndexOf('/') + 1);
  return head.replace(/\/+$/, '') || head;
}

/** An absolute part starts afresh, and nothing is normalized. */
export function joinPath(...parts: string[]): string {
  return parts.reduce((path, part) => {
    if (isAbsolute(part)) return part;
    return path === '' || path.endsWith('/') ? path + part : `${path}/${part}`;
  });
}

export function normalizePath(path: string): string {
  const root = /^\/\/(?!\/)/.test(path) ? '//' : isAbsolute(path) ? '/' : '';
  const names: string[] = [];
  for (const name of path.split('/')) {
    if (name === '..' && (names.length > 0 ? names.at(-1) !== '..' : root)) names.pop();
    else if (name !== '' && name !== '.') names.push(name);
  }
  return root + names.join('/') || '.';
}

const MAX_LINK_DEPTH = 40;

/** Follows every symlink, even when the last target does not exist yet. */
export function realPath(path: string, depth = 0): string {
  if (exists(path)) return fs.realpathSync.native(path);
  const parent = dirName(path);
  if (parent === path || depth > MAX_LINK_DEPTH) return resolve(path);
  const within = resolve(realPath(parent, depth), baseName(path));
  return isLink(within) ? realPath(joinPath(dirName(within), fs.readlinkSync(within)), depth + 1) : within;
}

/** Undefined for a path that cannot be reached, for whatever reason. */
export function reachableStats(path: string, followLinks = true): fs.Stats | undefined {
  try {
    return (followLinks ? fs.statSync : fs.lstatSync)(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export const exists = (path: string): boolean => reachableStats(path) !== undefined;
/** Whether the name is taken, if only by a broken symlink. */
export const isTaken = (path: string): boolean => reachableStats(path, false) !== undefined;
export const isFile = (path: string): boolean => reachableStats(path)?.isFile() ?? false;
export const isDirectory = (path: string): boolean => reachableStats(path)?.isDirectory() ?? false;
export const isLink = (path: string): boolean => reachableStats(path, false)?.isSymbolicLink() ?? false;

export function sortedNames(folder: string): string[] {
  return fs.readdirSync(folder).sort(compareText);
}

export interface Level {
  /** Zero for the top folder. */
  readonly depth: number;
  /** Full paths. A link to a folder counts as a folder. */
  readonly folders: string[];
  readonly files: string[];
}

interface WalkOptions {
  readonly maxDepth?: number | null;
  readonly deepestFirst?: boolean;
  readonly followLinks?: boolean;
}

/** The content of each folder at or below `top`, in sorted order. */
export function* walk(top: string, options: WalkOptions = {}, ancestors: readonly string[] = []): Generator<Level> {
  const stats = reachableStats(top);
  const identity = `${stats?.dev}:${stats?.ino}`;
  if (!stats?.isDirectory() || ancestors.length >= (options.maxDepth ?? Infinity)) return;
  if (options.followLinks && ancestors.includes(identity)) return;
  const level: Level = { depth: ancestors.length, folders: [], files: [] };
  for (const path of sortedNames(top).map((name) => joinPath(top, name))) {
    (isDirectory(path) ? level.folders : level.files).push(path);
  }
  if (!options.deepestFirst) yield level;
  for (const folder of level.folders) {
    if (options.followLinks || !isLink(folder)) yield* walk(folder, options, [...ancestors, identity]);
  }
  if (options.deepestFirst) yield level;
}

/** The paths that a shell pattern matches, sorted. A wildcard does not match a leading dot. */
export function expandGlob(pattern: string): string[] {
  if (!hasGlob(pattern)) return isTaken(pattern) ? [pattern] : [];
  const [parent, last] = [dirName(pattern), baseName(pattern)];
  return (hasGlob(parent) ? expandGlob(parent) : [parent]).flatMap((folder) => {
    if (!isDirectory(folder || '.')) return [];
    if (!hasGlob(last)) return isTaken(joinPath(folder, last)) ? [joinPath(folder, last)] : [];
    return sortedNames(folder || '.')
      .filter((name) => (last.startsWith('.') || !name.startsWith('.')) && fnmatch(name, last))
      .map((name) => joinPath(folder, name));
  });
}
