import { dirname } from 'node:path';
import { cachePath, prepareCachePath } from '@brine/fileserver';
import { type Context, defineFunction, param } from '@brine/plugin';
import { compileRegex, fnmatch } from '@brine/values';
import { exists, normalizePath } from '../file/paths.ts';
import { downloadPath, isRemote } from '../file/source/index.ts';
import { CACHED, cacheServed, cacheUrl, copyFile, envOf, requireServed, servedAt } from './sources.ts';

export const cacheFile = defineFunction({
  name: 'cp.cache_file',
  doc: "Brings a `salt://` or `http(s)://` file into the minion's cache, and gives its path there, or False. A download is skipped if the cached copy has `source_hash`.",
  params: {
    path: param.text(),
    saltenv: param.text(null),
    source_hash: param.text(null),
    verify_ssl: param.flag(true),
    use_etag: param.flag(false),
  },
  run: (context, args) => cacheUrl(context, args.path, args) ?? false,
});

export const cacheFiles = defineFunction({
  name: 'cp.cache_files',
  doc: 'Calls `cp.cache_file` for each URL of a list, or of text with commas between them.',
  params: { paths: param.value(), saltenv: param.text(null) },
  run(context, { paths, saltenv }) {
    const urls = Array.isArray(paths) ? paths : typeof paths === 'string' ? paths.split(',') : [paths];
    return urls.map((path) => cacheFile.call(context, { path, saltenv }));
  },
});

function matchesAny(path: string, patterns: string[]): boolean {
  return patterns.some((pattern) =>
    pattern.startsWith('E@') ? compileRegex(pattern.slice(2)).search(path) : fnmatch(path, pattern),
  );
}

function cacheAll(context: Context, paths: string[], saltenv: string): string[] {
  return paths.flatMap((path) => cacheServed(context, { path, saltenv }) ?? []);
}

export const cacheDir = defineFunction({
  name: 'cp.cache_dir',
  doc: "Brings the files below a `salt://` folder into the minion's cache, and lists them. The patterns are globs, or regular expressions after `E@`, and see each file's whole path.",
  params: {
    path: param.text(),
    saltenv: param.text(null),
    include_empty: param.flag(false),
    include_pat: param.texts(null),
    exclude_pat: param.texts(null),
  },
  run(context, args) {
    const { path, saltenv } = requireServed(context, args.path, args.saltenv);
    const [included = [], excluded = []] = [args.include_pat, args.exclude_pat].map((list) => list?.filter(Boolean));
    const isBelow = (name: string): boolean => name.startsWith(path.endsWith('/') ? path : `${path}/`);
    const isWanted = (name: string): boolean =>
      isBelow(name) && (included.length === 0 || matchesAny(name, included)) && !matchesAny(name, excluded);
    const files = cacheAll(context, context.files.listFiles(saltenv, path).filter(isWanted), saltenv);
    const empty = args.include_empty ? context.files.listEmptyDirs(saltenv, path).filter(isBelow) : [];
    const folders = empty.map((name) => dirname(prepareCachePath(context.opts, `files/${saltenv}`, `${name}/file`)));
    return [...files, ...folders];
  },
});

export const cacheMaster = defineFunction({
  name: 'cp.cache_master',
  doc: "Brings every file of an environment into the minion's cache, and lists them.",
  params: { saltenv: param.text(null) },
  run(context, args) {
    const saltenv = envOf(context, args.saltenv);
    return cacheAll(context, context.files.listFiles(saltenv), saltenv);
  },
});

/** A path of this host, as a path below an area of the cache. */
function rootless(path: string): string {
  return normalizePath(`/${path.replace(/^\/+/, '')}`).slice(1);
}

export const cacheLocalFile = defineFunction({
  name: 'cp.cache_local_file',
  doc: "Copies a file of this host into the minion's cache, and gives its path there. Gives empty text if there is no such file.",
  params: { path: param.text() },
  run({ opts }, { path }) {
    if (!exists(path)) return '';
    const cached = prepareCachePath(opts, 'localfiles', rootless(path));
    copyFile(path, cached, CACHED);
    return cached;
  },
});

export const cacheDest = defineFunction({
  name: 'cp.cache_dest',
  doc: "Gives the place in the minion's cache for a URL, whether or not it has been fetched. A plain path is given back.",
  params: { url: param.text(), saltenv: param.text(null) },
  run(context, { url, saltenv }) {
    const served = servedAt(context, url, saltenv);
    if (served) return cachePath(context.opts, `files/${served.saltenv}`, served.path);
    return isRemote(url) ? downloadPath(context.opts, url, envOf(context, saltenv)) : url;
  },
});

export const isCached = defineFunction({
  name: 'cp.is_cached',
  doc: "Gives the path of a URL or a local file in the minion's cache, or empty text if it is not there.",
  params: { path: param.text(), saltenv: param.text(null) },
  run(context, args) {
    const { path, saltenv } = servedAt(context, args.path, args.saltenv) ?? {
      ...args,
      saltenv: envOf(context, args.saltenv),
    };
    const areas = rootless(path) === '' ? [] : [`files/${saltenv}`, 'localfiles'];
    const places = isRemote(args.path)
      ? [downloadPath(context.opts, path, saltenv)]
      : areas.map((area) => cachePath(context.opts, area, rootless(path)));
    return places.find((place) => exists(place)) ?? '';
  },
});
