import { join } from 'node:path';
import { listDirIfExists, statIfExists } from '@brine/host';
import type { ExtensionKind } from '@brine/plugin';
import { compareText, type Dict, textAt, textsAt } from '@brine/values';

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
