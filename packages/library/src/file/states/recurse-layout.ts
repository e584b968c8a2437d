import { parseSaltUrl, type SaltUrl } from '@brine/fileserver';
import {
  type Args,
  acceptsKeyword,
  bindArguments,
  type Context,
  param,
  type StateContext,
  StateFailure,
} from '@brine/plugin';
import { compareText, Dict, str, textAt } from '@brine/values';
import { passesPatterns } from '../path-patterns.ts';
import { dirName, joinPath, normalizePath } from '../paths.ts';

export const layoutParams = {
  source: param.texts(),
  include_empty: param.flag(false),
  include_pat: param.texts(null),
  exclude_pat: param.texts(null),
  maxdepth: param.integer(null),
  keep_symlinks: param.flag(false),
  merge: param.flag(false),
};
type Selection = Args<typeof layoutParams>;

/** What a `file.recurse` puts on the host, by path. */
export interface Layout {
  readonly folders: Set<string>;
  /** The `salt://` URL of each. */
  readonly files: Map<string, string>;
  /** The target of each. */
  readonly links: Map<string, string>;
}

type ServedFolder = SaltUrl & { readonly saltenv: string };

function servedFolders(context: Context, sources: readonly string[], saltenv: string): ServedFolder[] {
  const folders = sources.map((source) => {
    const url = parseSaltUrl(source);
    if (!url)
      throw new StateFailure(`Recurse failed: Invalid source '${source.replace(/\/+$/, '')}' (must be a salt:// URI)`);
    return { path: url.path.replace(/\/+$/, ''), saltenv: url.saltenv ?? saltenv };
  });
  const found = folders.filter(({ path, saltenv }) => context.files.listDirs(saltenv, path).includes(path));
  if (found.length === 0) throw new StateFailure('Recurse failed: none of the specified sources were found');
  return found;
}

function* ancestorsOf(path: string): Generator<string> {
  for (let above = dirName(path); above !== dirName(above); above = dirName(above)) yield above;
}

export function layOut(context: Context, root: string, selection: Selection, saltenv: string): Layout {
  const layout: Layout = { folders: new Set(), files: new Map(), links: new Map() };
  const implied = new Set<string>();
  const isLeaf = (path: string): boolean => layout.files.has(path) || layout.links.has(path);
  // An earlier source wins, whatever kind of thing it has at a path.
  const claim = (folder: ServedFolder, served: string): string | undefined => {
    const below = served.slice(folder.path.length + 1);
    const names = below.split('/');
    if (
      !served.startsWith(`${folder.path}/`) ||
      names.includes('..') ||
      names.length - 1 > (selection.maxdepth ?? Infinity)
    )
      return undefined;
    const path = joinPath(root, normalizePath(`./${below}`));
    const above = [...ancestorsOf(path)];
    if (!passesPatterns(below, selection.include_pat, selection.exclude_pat)) return undefined;
    if (implied.has(path) || isLeaf(path) || above.some(isLeaf)) return undefined;
    for (const each of above) implied.add(each);
    return path;
  };
  const folders = servedFolders(context, selection.source, saltenv);
  for (const folder of selection.merge ? folders : folders.slice(0, 1))
    addFolder(context, layout, folder, selection, claim);
  return layout;
}

function addFolder(
  { files }: Context,
  layout: Layout,
  folder: ServedFolder,
  selection: Selection,
  claim: (folder: ServedFolder, served: string) => string | undefined,
): void {
  const [{ saltenv }, prefix] = [folder, `${folder.path}/`];
  const links = selection.keep_symlinks ? files.listSymlinks(saltenv, prefix) : new Map<string, string>();
  const isLinked = (served: string): boolean =>
    links.has(served) || [...ancestorsOf(`/${served}`)].some((above) => links.has(above.slice(1)));
  for (const [served, target] of [...links].sort(([a], [b]) => compareText(a, b))) {
    const path = claim(folder, served);
    if (path) layout.links.set(path, target);
  }
  for (const served of files.listFiles(saltenv, prefix).filter((each) => !isLinked(each))) {
    const path = claim(folder, served);
    if (!path) continue;
    layout.files.set(path, `salt://${served.includes('?') ? '|' : ''}${served}?saltenv=${saltenv}`);
    layout.folders.add(dirName(path));
  }
  for (const served of selection.include_empty ? files.listDirs(saltenv, prefix) : []) {
    const path = isLinked(served) ? undefined : claim(folder, served);
    if (path) layout.folders.add(path);
  }
}

export function pathsIn({ folders, files, links }: Layout): string[] {
  return [...folders, ...files.keys(), ...links.keys()];
}

/** What another `file.recurse` of this run puts below `root`. */
export function pathsOfRecurse(context: StateContext, root: string, chunk: Dict): string[] {
  const given = new Dict([...chunk].filter(([key]) => acceptsKeyword(layoutParams, str(key))));
  const selection = bindArguments({ name: 'file.recurse', params: layoutParams }, [], given, () => {});
  return pathsIn(
    layOut(context, root, selection, textAt(chunk, 'saltenv') ?? textAt(chunk, '__env__') ?? context.saltenv),
  );
}
