import { closeSync, mkdirSync, openSync, readFileSync, readSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { cachePath, hashFile, parseSaltUrl, prepareCachePath } from '@brine/fileserver';
import { replaceFile, statIfExists, type WriteOptions } from '@brine/host';
import { CommandError, type Context } from '@brine/plugin';
import { PyError, textAt } from '@brine/values';
import { isAbsolute, isDirectory } from '../file/paths.ts';
import { fetchSource, isRemote, localPathOf, redactUrl } from '../file/source/index.ts';
import { HASH_TYPES } from '../file/source/source-hash.ts';

/** A file or folder on the file server. */
export interface Served {
  readonly path: string;
  readonly saltenv: string;
}

/** The environment that a call means: the one given, else the minion's, else `base`. */
export function envOf({ opts }: Context, saltenv: string | null | undefined): string {
  return saltenv || textAt(opts, 'saltenv') || 'base';
}

/** Undefined unless `url` is a `salt://` URL. */
export function servedAt(context: Context, url: string, saltenv: string | null): Served | undefined {
  const parsed = parseSaltUrl(url);
  return parsed && { path: parsed.path, saltenv: envOf(context, parsed.saltenv ?? saltenv) };
}

export function requireServed(context: Context, url: string, saltenv: string | null): Served {
  const served = servedAt(context, url, saltenv);
  if (!served) throw new PyError('MinionError', `Unsupported path: ${redactUrl(url)}`);
  return served;
}

export const CACHED: WriteOptions = { mode: 0o600, durable: false };

/** Brings a served file into the minion's cache, and gives its path there. */
export function cacheServed({ files, opts }: Context, { path, saltenv }: Served): string | undefined {
  const source = files.fetch(path, saltenv);
  if (source === undefined) return undefined;
  // A masterless minion reads its roots in place, but what a caller gets must be a copy that it may change.
  const area = `files/${saltenv}`;
  if (source !== cachePath(opts, area, path)) copyFile(source, prepareCachePath(opts, area, path), CACHED);
  return cachePath(opts, area, path);
}

export interface UrlOptions {
  readonly saltenv: string | null;
  /** `type=hash` or a bare hash. It only spares a download, and is not enforced. */
  readonly source_hash?: string | null;
  readonly verify_ssl?: boolean;
  readonly use_etag?: boolean;
}

/** A path on this host, for reading only, with the content of a URL. A local path is given back even if it is missing. */
export function locateUrl(context: Context, url: string, options: UrlOptions): string | undefined {
  if (!parseSaltUrl(url) && !isRemote(url)) {
    const path = localPathOf(url);
    if (!isAbsolute(path)) throw new CommandError(`Path '${redactUrl(path)}' is not absolute`);
    return path;
  }
  const sum = options.source_hash?.split('=').at(-1)?.toLowerCase() ?? '';
  const type = HASH_TYPES.get(sum.length);
  return fetchSource(context, url, {
    saltenv: envOf(context, options.saltenv),
    digest: type === undefined ? undefined : { type, sum },
    verifySsl: options.verify_ssl,
    useEtag: options.use_etag,
  });
}

/** As `locateUrl`, but a served file is always in the cache. */
export function cacheUrl(context: Context, url: string, options: UrlOptions): string | undefined {
  const served = servedAt(context, url, options.saltenv);
  return served ? cacheServed(context, served) : locateUrl(context, url, options);
}

/** Whether `dest` has a folder to be in, which is made if `makedirs` allows. */
export function ensureParent(dest: string, makedirs: boolean): boolean {
  if (makedirs) mkdirSync(dirname(dest), { recursive: true });
  return isDirectory(dirname(dest));
}

export function namesFolder(dest: string): boolean {
  return dest.endsWith('/') || isDirectory(dest);
}

const COPY_BYTES = 256 * 1024;

/** Replaces the content of `dest` in one step, through any symlink. A file that is already equal is left alone. */
export function copyFile(source: string, dest: string, options?: WriteOptions): void {
  const old = statIfExists(dest);
  if (old && !old.isFile()) {
    // A device or a pipe is written to, never replaced.
    writeFileSync(dest, readFileSync(source));
  } else if (old?.size !== statIfExists(source)?.size || hashFile(source, 'sha256') !== hashFile(dest, 'sha256')) {
    replaceFile(old ? realpathSync(dest) : dest, (fd) => pour(source, fd), options);
  }
}

function pour(source: string, output: number): void {
  const buffer = Buffer.allocUnsafe(COPY_BYTES);
  const input = openSync(source, 'r');
  try {
    for (let count = readSync(input, buffer); count > 0; count = readSync(input, buffer)) {
      writeFileSync(output, buffer.subarray(0, count));
    }
  } finally {
    closeSync(input);
  }
}
