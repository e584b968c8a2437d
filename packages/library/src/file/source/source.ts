import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { cachePath, hashFile, parseSaltUrl, prepareCachePath } from '@brine/fileserver';
import { readTextIfExists, replaceFile, writeFileAtomic } from '@brine/host';
import { CommandError, type Context, InvocationError } from '@brine/plugin';
import { Dict, sequenceItems, str, truthy, type Value } from '@brine/values';
import { causeOf, isExpected } from '../errors.ts';
import { exists, isAbsolute, isFile } from '../paths.ts';
import { httpRequest, redactUrl } from './http.ts';

export interface Digest {
  /** Such as `sha256`. */
  readonly type: string;
  /** In lower-case hex. */
  readonly sum: string;
}

export interface FetchOptions {
  /** For a `salt://` URL that names none. */
  readonly saltenv: string;
  /** A cached download with this digest is used as it is. The result is not checked: see `fetchVerified`. */
  readonly digest?: Digest;
  readonly verifySsl?: boolean;
  /** Asks the server whether the cached download is still current. */
  readonly useEtag?: boolean;
}

export const REMOTE_SCHEMES = ['http', 'https', 'ftp', 'swift', 's3'];

export function schemeOf(source: string): string {
  return /^([a-z][a-z\d+.-]*):/i.exec(source)?.[1]?.toLowerCase() ?? '';
}

export function isRemote(source: string): boolean {
  return REMOTE_SCHEMES.includes(schemeOf(source));
}

/** The path that a plain path or a `file://` URL names. */
export function localPathOf(source: string): string {
  return schemeOf(source) === 'file' ? source.replace(/^file:(\/\/)?/i, '') : source;
}

/**
 * A path on this host, for reading only, that holds the content of a `salt://`, `http(s)://` or `file://` URL, or of
 * a plain path. Undefined if there is no such file; a failed download throws.
 */
export function fetchSource(context: Context, source: string, options: FetchOptions): string | undefined {
  const url = parseSaltUrl(source);
  if (url) return context.files.fetch(url.path, url.saltenv ?? options.saltenv);
  if (isRemote(source)) return download(context, source, options);
  const path = localPathOf(source);
  return exists(path) ? path : undefined;
}

/** Picks the first source of a list that exists, with its own hash if it is a `{url: hash}`. One source is taken on trust. */
export function chooseSource(
  context: Context,
  sources: Value,
  sourceHash: Value,
  options: FetchOptions,
): { source: Value; sourceHash: Value } {
  const candidates = sequenceItems(sources);
  if (!candidates) return { source: sources, sourceHash };
  for (const candidate of candidates) {
    const [source, ownHash] = (candidate instanceof Dict ? [...candidate][0] : undefined) ?? [candidate, null];
    if (typeof source !== 'string' || !isAvailable(context, source, options)) continue;
    return { source, sourceHash: truthy(ownHash) ? ownHash : sourceHash };
  }
  throw new CommandError('none of the specified sources were found');
}

function isAvailable(context: Context, source: string, options: FetchOptions): boolean {
  const url = parseSaltUrl(source);
  if (url) {
    const saltenv = url.saltenv ?? options.saltenv;
    if (context.files.describe(url.path, saltenv)) return true;
    return context.files.listDirs(saltenv, url.path).includes(url.path);
  }
  if (!isRemote(source)) return isAbsolute(localPathOf(source)) && exists(localPathOf(source));
  try {
    return httpRequest(context.opts, { url: source, method: 'HEAD', verifySsl: options.verifySsl }).status < 400;
  } catch (error) {
    if (!isExpected(error)) throw error;
    context.log.info(`Passing over ${redactUrl(source)}: ${causeOf(error)}`);
    return false;
  }
}

const MAX_CACHE_NAME = 255;

/** The area of the cache, and the path within it, where Salt too keeps a download. */
function cacheSlot(source: string, saltenv: string): [area: string, path: string] {
  const [, authority = '', path = '', query] = /^[^:]*:\/\/([^/?#]*)([^?#]*)(?:\?([^#]*))?/.exec(source) ?? [];
  const host = authority.slice(authority.lastIndexOf('@') + 1).replace(/:(?=\d+$)/, '');
  if (['', '.', '..'].includes(host)) throw new InvocationError(`'${redactUrl(source)}' names no host`);
  const name = query ? `${path}-${query}` : path.replace(/\/$|^$/, '/index.html');
  const isUnsafe = Buffer.byteLength(name) > MAX_CACHE_NAME || name.split('/').includes('..');
  const safeName = isUnsafe ? createHash('sha256').update(name).digest('hex') : name.replace(/^\/+/, '');
  return [`extrn_files/${saltenv}`, `${host}/${safeName}`];
}

/** Where the download of a remote URL is kept, whether or not it is there yet. */
export function downloadPath(opts: Dict, source: string, saltenv: string): string {
  return cachePath(opts, ...cacheSlot(source, saltenv));
}

export function forgetDownload(opts: Dict, source: string, saltenv: string): void {
  const path = downloadPath(opts, source, saltenv);
  for (const each of [path, `${path}.etag`]) rmSync(each, { force: true });
}

/** What this job has downloaded, so that a file of hashes is fetched once however many states name it. */
const downloaded = (): Set<string> => new Set();

class NotModified extends Error {}

function download(context: Context, source: string, options: FetchOptions): string {
  const scheme = schemeOf(source);
  if (!scheme.startsWith('http')) throw new CommandError(`${scheme}:// sources are not supported`);
  const path = prepareCachePath(context.opts, ...cacheSlot(source, options.saltenv));
  const { digest, verifySsl } = options;
  const isCached = isFile(path);
  const fresh = context.scratch(downloaded);
  if (isCached && (digest ? hashFile(path, digest.type) === digest.sum : fresh.has(source + path))) return path;
  const known = isCached && options.useEtag ? readTextIfExists(`${path}.etag`)?.trim() : undefined;
  let etag: string | undefined;
  const fill = (fd: number): void => {
    const response = httpRequest(context.opts, {
      url: source,
      headers: known ? { 'if-none-match': known } : {},
      verifySsl,
      fd,
    });
    if (known && response.status === 304) throw new NotModified();
    if (response.status >= 300) {
      throw new CommandError(`Error: HTTP ${response.status}: ${response.reason} reading ${new URL(source).pathname}`);
    }
    etag = response.headers.etag?.toString();
  };
  try {
    replaceFile(path, fill, { mode: 0o600, durable: false });
    if (options.useEtag && etag) writeFileAtomic(`${path}.etag`, etag, { durable: false });
    else rmSync(`${path}.etag`, { force: true });
  } catch (error) {
    if (!(error instanceof NotModified)) throw error;
  }
  fresh.add(source + path);
  return path;
}

/** The text of a `source` argument that is not a list. */
export function sourceText(source: Value): string {
  if (typeof source === 'string') return source;
  throw new InvocationError(`A source must be a path, a URL or a list of them, not ${redactUrl(str(source))}`);
}
