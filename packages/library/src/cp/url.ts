import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { prepareCachePath } from '@brine/fileserver';
import { writeFileAtomic } from '@brine/host';
import { type Context, defineFunction, param } from '@brine/plugin';
import { textOrBytes, type Value } from '@brine/values';
import { isFile } from '../file/paths.ts';
import { isRemote } from '../file/source/index.ts';
import { getServed } from './get.ts';
import {
  cacheUrl,
  copyFile,
  ensureParent,
  envOf,
  locateUrl,
  namesFolder,
  servedAt,
  type UrlOptions,
} from './sources.ts';

function contentOf(context: Context, url: string, options: UrlOptions): Value {
  const path = locateUrl(context, url, options);
  return path !== undefined && isFile(path) ? textOrBytes(readFileSync(path)) : false;
}

export const getFileStr = defineFunction({
  name: 'cp.get_file_str',
  doc: 'Gives the text of a `salt://`, `http(s)://` or local file, or False if there is no such file.',
  params: { path: param.text(), saltenv: param.text(null) },
  run: (context, args) => contentOf(context, args.path, args),
});

export const getUrl = defineFunction({
  name: 'cp.get_url',
  doc: 'Fetches a `salt://` or `http(s)://` file to `dest`, or into the cache if that is empty, and gives where it is. If `dest` is None it gives the content. A local file stays where it is.',
  params: {
    path: param.text(),
    dest: param.value(''),
    saltenv: param.text(null),
    makedirs: param.flag(false),
    source_hash: param.text(null),
  },
  run(context, args) {
    const { path: url, dest, makedirs } = args;
    if (typeof dest !== 'string') return contentOf(context, url, args);
    const served = servedAt(context, url, args.saltenv);
    if (served) return getServed(context, served, dest, makedirs) ?? false;
    if (dest === '' || !isRemote(url)) return cacheUrl(context, url, args) ?? false;
    const target = namesFolder(dest) ? join(dest, downloadName(url)) : dest;
    const source = ensureParent(target, makedirs) ? locateUrl(context, url, args) : undefined;
    if (source === undefined) return '';
    copyFile(source, target);
    return target;
  },
});

function downloadName(url: string): string {
  const name = url.slice(url.lastIndexOf('/') + 1);
  return /^[^/]*\/\/[^/]*$/.test(url) || ['', '.', '..'].includes(name) ? 'index.html' : name;
}

export const getTemplate = defineFunction({
  name: 'cp.get_template',
  doc: 'Renders a template to `dest`, or into the cache if that is empty; other keywords become its variables. Gives where it is, or empty text if the template or the folder is missing.',
  params: {
    path: param.text(),
    dest: param.text(),
    template: param.text('jinja'),
    saltenv: param.text(null),
    makedirs: param.flag(false),
    kwargs: param.keywords(),
  },
  run(context, args) {
    const localPath = locateUrl(context, args.path, args);
    if (localPath === undefined || !isFile(localPath)) return '';
    const served = servedAt(context, args.path, args.saltenv);
    const { path, saltenv } = served ?? { path: localPath, saltenv: envOf(context, args.saltenv) };
    const request = { source: readFileSync(localPath), path, localPath, saltenv, variables: args.kwargs };
    const text = context.renderer.renderText(request, args.template);
    const cachedAs = served?.path ?? join('rendered', localPath);
    const dest = args.dest || prepareCachePath(context.opts, `extrn_files/${saltenv}`, cachedAs);
    if (!ensureParent(dest, args.makedirs)) return '';
    // As in Salt, the result is for its owner alone: it may hold pillar data.
    writeFileAtomic(dest, text, { mode: 0o600 });
    return dest;
  },
});
