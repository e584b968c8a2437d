import { readdirSync, readFileSync, realpathSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { statIfExists } from '@brine/host';
import { type Args, type Context, param } from '@brine/plugin';
import {
  compareText,
  compileGlob,
  Dict,
  deepUpdate,
  dict,
  dictAt,
  str,
  textAt,
  textOrBytes,
  textsAt,
  type Value,
} from '@brine/values';
import { defineSource, SourceFailure } from '../source.ts';
import { nodegroupsOf } from './nodegroups.ts';

const params = {
  root_dir: param.text(),
  follow_dir_links: param.flag(false),
  debug: param.flag(false),
  keep_newline: param.value(false),
  render_default: param.text(null),
  renderer_blacklist: param.texts(null),
  renderer_whitelist: param.texts(null),
  template: param.flag(false),
};
type Settings = Args<typeof params>;

/** Files under `nodegroups/NAME` and `hosts/ID` become keys. */
export const fileTree = defineSource('file_tree', params, (context, settings, { minionId }) => {
  const reader = new FolderReader(context, settings);
  const data = new Dict();
  for (const root of rootsOf(context.opts, settings.root_dir)) {
    const groups = isFolder(join(root, 'nodegroups')) ? nodegroupsOf(context, minionId) : [];
    const folders = [...groups.map((name) => join(root, 'nodegroups', name)), join(root, 'hosts', minionId)];
    if (settings.debug) context.log.debug(`file_tree looks in ${folders.join(', ')}`);
    for (const folder of folders.filter(isFolder)) deepUpdate(data, reader.read(folder, '.', []));
  }
  return data;
});

function isFolder(path: string): boolean {
  return statIfExists(path)?.isDirectory() ?? false;
}

/** A relative folder lies within each of the `pillar_roots` of the pillarenv. */
function rootsOf(opts: Dict, folder: string): string[] {
  const pillarenv = textAt(opts, 'pillarenv');
  if (!isAbsolute(folder) && !pillarenv) throw new SourceFailure('root_dir is relative, but pillarenv is not set');
  const candidates = isAbsolute(folder)
    ? [folder]
    : textsAt(dictAt(opts, 'pillar_roots') ?? new Dict(), pillarenv as string).map((root) => join(root, folder));
  const roots = [...new Set(candidates)].filter(isFolder);
  if (roots.length === 0) throw new SourceFailure(`root_dir ${folder} is not a folder`);
  return roots;
}

class FolderReader {
  private readonly context: Context;
  private readonly settings: Settings;
  private readonly keepsNewline: (path: string) => boolean;

  constructor(context: Context, settings: Settings) {
    const { keep_newline: keep, renderer_blacklist, renderer_whitelist } = settings;
    if (typeof keep !== 'boolean' && !Array.isArray(keep)) {
      throw new SourceFailure('keep_newline must be True, False or a list of globs');
    }
    const globs = Array.isArray(keep) ? keep.map((pattern) => compileGlob(str(pattern))) : [];
    this.keepsNewline = (path) => keep === true || globs.some((matches) => matches(path));
    this.context = context.derive({
      opts: context.opts.copy().update(dict({ renderer_blacklist, renderer_whitelist })),
    });
    this.settings = settings;
  }

  /** `prefix` is the folder's path as `keep_newline` sees it. `trail` holds the real folders above, to end loops. */
  read(folder: string, prefix: string, trail: readonly string[]): Dict {
    const data = new Dict();
    const real = realpathSync(folder);
    if (trail.includes(real)) return data;
    for (const entry of readdirSync(folder, { withFileTypes: true }).sort((a, b) => compareText(a.name, b.name))) {
      const { name } = entry;
      const path = join(folder, name);
      const stats = statIfExists(path);
      if (stats?.isFile()) data.set(name, this.contentOf(path, `${prefix}/${name}`));
      else if (!stats?.isDirectory()) throw new SourceFailure(`${path} is not a regular file`);
      else if (entry.isSymbolicLink() && !this.settings.follow_dir_links) data.set(name, new Dict());
      else data.set(name, this.read(path, join(prefix, name), [...trail, real]));
    }
    return data;
  }

  private contentOf(path: string, shown: string): Value {
    const whole = readFileSync(path);
    const source = whole.at(-1) === 0x0a && !this.keepsNewline(shown) ? whole.subarray(0, -1) : whole;
    if (!this.settings.template) return textOrBytes(source);
    return this.context.renderer.renderData(
      { source, path, saltenv: 'base' },
      this.settings.render_default ?? undefined,
    ).data;
  }
}
