export interface SaltUrl {
  /** The path within the environment, taken literally, with no leading slash. */
  readonly path: string;
  /** The environment that the URL itself names, which overrides any other. */
  readonly saltenv: string | undefined;
}

const SCHEME = 'salt://';

/** Splits `salt://path?saltenv=name`. Gives undefined for any other kind of URL or path. */
export function parseSaltUrl(url: string): SaltUrl | undefined {
  if (!url.startsWith(SCHEME)) return undefined;
  if (!/^salt:\/\/[/|]|\?/.test(url)) return { path: url.slice(SCHEME.length), saltenv: undefined };
  const resource = url.slice(SCHEME.length).replace(/^\/+/, '');
  // This suffix is an environment even after a `|`.
  const suffix = /\?(salt)?env=(.*)$/s.exec(resource);
  const { path, saltenv } = parseWirePath(resource.slice(0, suffix?.index));
  return { path, saltenv: saltenv ?? ((suffix?.[1] && suffix[2]) || undefined) };
}

/** Reads the `path` of a request. A `?` starts a query, unless a leading `|` says that all of it is the name. */
export function parseWirePath(text: string): SaltUrl {
  if (text.startsWith('|')) return { path: text.replace(/^\|+/, ''), saltenv: undefined };
  const [path = '', query = ''] = text.split('?');
  return { path, saltenv: /(?:^|&)saltenv=([^&]+)/.exec(query)?.[1] };
}

/** The inverse of `parseWirePath`. */
export function toWirePath(path: string): string {
  if (path.startsWith('|')) return `|./${path}`;
  return path.includes('?') ? `|${path}` : path;
}

const MAX_PATH_LENGTH = 4096;
/** A name that is empty, `.` or `..`. */
const IRREGULAR = /(?:^|\/)\.{0,2}(?:\/|$)/;

/** The normal form of a relative path; undefined if it is empty or could lead out of the folder that it starts in. */
export function confinedPath(path: string): string | undefined {
  if (path.length > MAX_PATH_LENGTH || path.startsWith('/') || path.includes('\0')) return undefined;
  if (!IRREGULAR.test(path)) return path;
  const names = path.split('/').filter((name) => name !== '' && name !== '.');
  return names.length === 0 || names.includes('..') ? undefined : names.join('/');
}
