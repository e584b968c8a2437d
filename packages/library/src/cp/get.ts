import { mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type Args, type Context, defineFunction, param } from '@brine/plugin';
import { compareText, textAt } from '@brine/values';
import { cacheServed, copyFile, ensureParent, envOf, namesFolder, requireServed, type Served } from './sources.ts';

/** Salt's `**kwargs` here: the pillar that templated paths see. */
const pathPillar = { kwargs: param.ignoredKeywords(), pillar: param.dict(null), pillarenv: param.text(null) };

interface Paths extends Args<typeof pathPillar> {
  readonly path: string;
  readonly dest: string;
  readonly saltenv: string | null;
  readonly template: string | null;
  readonly gzip: number | null;
}

/** The source and the destination, rendered if `template` names an engine. */
function resolvePaths(context: Context, args: Paths): [source: Served, dest: string] {
  const { template, pillar: override, pillarenv } = args;
  if (args.gzip) context.log.warnOnce('cp: gzip is ignored, and files travel uncompressed');
  if (!template) return [requireServed(context, args.path, args.saltenv), args.dest];
  const request = { override, pillarenv: pillarenv ?? textAt(context.opts, 'pillarenv') };
  const pillar = override || pillarenv ? context.minion.compilePillar(request) : context.pillar;
  const { renderer } = context.derive({ pillar });
  const render = (source: string): string =>
    renderer.renderText({ source, saltenv: envOf(context, args.saltenv) }, template);
  return [requireServed(context, render(args.path), args.saltenv), render(args.dest)];
}

/** Gives where the file was put: in the cache if `dest` is empty. Undefined if it is not served, False if it has no folder. */
export function getServed(context: Context, file: Served, dest: string, makedirs: boolean): string | false | undefined {
  if (dest === '') return cacheServed(context, file);
  const source = context.files.fetch(file.path, file.saltenv);
  if (source === undefined) return undefined;
  const target = namesFolder(dest) ? join(dest, basename(file.path)) : dest;
  if (!ensureParent(target, makedirs)) return false;
  copyFile(source, target);
  return target;
}

export const getFile = defineFunction({
  name: 'cp.get_file',
  doc: 'Copies a `salt://` file to a path or into a folder, and gives where it is. Gives empty text if there is no such file, and False if the folder is missing. With `template`, both paths are rendered first.',
  params: {
    path: param.text(),
    dest: param.text(),
    saltenv: param.text(null),
    makedirs: param.flag(false),
    template: param.text(null),
    gzip: param.integer(null),
    ...pathPillar,
  },
  run: (context, args) => getServed(context, ...resolvePaths(context, args), args.makedirs) ?? '',
});

export const getDir = defineFunction({
  name: 'cp.get_dir',
  doc: 'Copies a `salt://` folder into `dest`, and lists the files and empty folders that it made. With `template`, both paths are rendered first.',
  params: {
    path: param.text(),
    dest: param.text(),
    saltenv: param.text(null),
    template: param.text(null),
    gzip: param.integer(null),
    ...pathPillar,
  },
  run(context, args) {
    const [{ path, saltenv }, dest] = resolvePaths(context, args);
    const folder = path.replace(/\/+$/, '');
    const isBelow = (name: string): boolean => name.startsWith(`${folder}/`);
    const targetOf = (name: string): string => `${dest}/${name.slice(folder.lastIndexOf('/') + 1)}`;
    const files = context.files.listFiles(saltenv, folder).filter(isBelow);
    const copied = files.flatMap((name) => getServed(context, { path: name, saltenv }, targetOf(name), true) || []);
    const folders = context.files.listEmptyDirs(saltenv, folder).filter(isBelow).map(targetOf);
    for (const empty of folders) mkdirSync(empty, { recursive: true });
    return [...copied, ...folders].sort(compareText);
  },
});
