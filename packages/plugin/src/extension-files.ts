import { join } from 'node:path';
import { listDirIfExists, readTextIfExists, statIfExists } from '@brine/host';
import { compareText, type Dict, textAt, textsAt } from '@brine/values';
import type { ExtensionKind } from './ports.ts';

export interface ExtensionFile {
  /** Its name without the ending. */
  readonly stem: string;
  readonly path: string;
}

/** The option that lists further folders of each kind. */
const OPTIONS: Readonly<Record<ExtensionKind, string>> = {
  modules: 'module_dirs',
  states: 'states_dirs',
  grains: 'grains_dirs',
  utils: 'utils_dirs',
  returners: 'returner_dirs',
  runners: 'runner_dirs',
  pillar: 'pillar_dirs',
  beacons: 'beacons_dirs',
  engines: 'engines_dirs',
};

/** Where extensions of a kind may be. An earlier folder wins. */
export function extensionFolders(opts: Dict, kind: ExtensionKind): string[] {
  const synced = textAt(opts, 'extension_modules');
  return [
    ...textsAt(opts, 'module_dirs')
      .reverse()
      .flatMap((folder) => [join(folder, kind), join(folder, `_${kind}`)]),
    ...(synced ? [join(synced, kind)] : []),
    ...textsAt(opts, OPTIONS[kind]),
  ];
}

export function allExtensionFolders(opts: Dict): string[] {
  return (Object.keys(OPTIONS) as ExtensionKind[]).flatMap((kind) => extensionFolders(opts, kind));
}

/** Every job asks this, so a folder that is not there must cost no more than one `stat`. */
export function extensionFiles(opts: Dict, kind: ExtensionKind): ExtensionFile[] {
  return filesIn(extensionFolders(opts, kind));
}

export function filesIn(folders: readonly string[]): ExtensionFile[] {
  const found = new Map<string, ExtensionFile>();
  for (const folder of folders.filter((path) => statIfExists(path)?.isDirectory())) {
    for (const name of listDirIfExists(folder).sort(compareText)) {
      const [, stem, ending] = /^([^_.][^.]*)(\.py|\.c?js)?$/.exec(name) ?? [];
      if (stem === undefined || found.has(stem)) continue;
      const path = ending ? join(folder, name) : join(folder, name, '__init__.py');
      if (ending || statIfExists(path)) found.set(stem, { stem, path });
    }
  }
  return [...found.values()];
}

/** As in Salt, only a file whose name holds a built-in module's name is asked whether it overrides that module. */
export function mayOverride({ stem }: ExtensionFile, module: string): boolean {
  return stem.includes(module);
}

const claimed = new Map<string, { readonly changedAt: number | undefined; readonly names: readonly string[] }>();

/** Whether a file's name or text says that it is this module. Loading all of Salt to find out would take seconds. */
export function claims({ stem, path }: ExtensionFile, module: string): boolean {
  if (stem === module) return true;
  const changedAt = statIfExists(path)?.mtimeMs;
  if (!claimed.has(path) || claimed.get(path)?.changedAt !== changedAt) {
    const places = readTextIfExists(path)?.match(NAMING_PLACES) ?? [];
    claimed.set(path, { changedAt, names: places.join().match(/(?<=["'])\w+(?=["'])/g) ?? [] });
  }
  return claimed.get(path)?.names.includes(module) ?? false;
}

const NAMING_PLACES = /^__virtual(?:name|_aliases)__ *=.*|^def __virtual__.*\n(?:[ \t].*\n|\n)*/gm;

/** For a daemon, which cannot load the files to ask them. */
export function hasExtension(opts: Dict, kind: ExtensionKind, module: string): boolean {
  return extensionFiles(opts, kind).some((file) => claims(file, module));
}
