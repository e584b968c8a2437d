import { CommandError } from '@brine/plugin';
import { compareText } from '@brine/values';

export interface Member {
  /** As the archive spells it. A directory's name ends with a slash. */
  readonly name: string;
  readonly kind: 'directory' | 'file' | 'symlink';
  /** The member that this one is a hard link to. */
  readonly sameAs?: string;
}

export type Contents = {
  readonly dirs: string[];
  readonly files: string[];
  readonly links: string[];
  readonly top_level_dirs: string[];
  readonly top_level_files: string[];
  readonly top_level_links: string[];
};

/** The parts of a member's name. The archive's root, `./`, has none. */
export function stepsOf(name: string): string[] {
  return name.split('/').filter((step) => step !== '' && step !== '.');
}

/** Throws if extracting these members could read or write anything outside the destination. */
export function refuseEscapes(members: readonly Member[]): void {
  const links = new Set(members.flatMap(({ name, kind }) => (kind === 'symlink' ? stepsOf(name).join('/') : [])));
  const escapeOf = (path: string): string | undefined => {
    const steps = stepsOf(path);
    if (path.startsWith('/') || steps.includes('..')) return 'would be outside extraction directory';
    const above = steps.map((_, index) => steps.slice(0, index).join('/')).find((folder) => links.has(folder));
    return above === undefined ? undefined : `goes through the symlink '${above}'`;
  };
  for (const { name, kind, sameAs } of members) {
    const isRepeat = kind !== 'symlink' && links.has(stepsOf(name).join('/'));
    const problem = isRepeat ? 'is also the name of a symlink' : escapeOf(name);
    if (problem) throw new CommandError(`Refusing to extract '${name}': path ${problem}`);
    const linkProblem = sameAs === undefined ? undefined : escapeOf(sameAs);
    if (linkProblem) throw new CommandError(`Refusing to extract '${name}': hard link target ${linkProblem}`);
  }
}

/** What `archive.list` reports with `verbose`, once `strip` leading parts are gone from each name. */
export function contentsOf(members: readonly Member[], strip = 0): Contents {
  const named = (wanted: Member['kind']): string[] =>
    members
      .flatMap(({ name, kind }) => (kind === wanted && name.split('/').slice(strip).join('/')) || [])
      .sort(compareText);
  const [dirs, files, links] = [named('directory'), named('file'), named('symlink')];
  const top_level_dirs = dirs.filter((name) => name.indexOf('/') === name.length - 1);
  // An archive need not have an entry for the folder that holds everything.
  const roots = new Set([...dirs, ...files, ...links].map((name) => name.slice(0, name.indexOf('/') + 1)));
  const [root] = roots;
  if (roots.size === 1 && root && !top_level_dirs.includes(root)) top_level_dirs.push(root);
  const atTop = (name: string): boolean => !name.includes('/');
  return {
    dirs,
    files,
    links,
    top_level_dirs,
    top_level_files: files.filter(atTop),
    top_level_links: links.filter(atTop),
  };
}

export function guessFormat(name: string): string | undefined {
  if (/\.(tar(\.(gz|bz2|xz|lzma|zst|lz|lzo|z))?|tgz|tbz2?|txz|tlz|tzst)$/i.test(name)) return 'tar';
  return /\.(zip|rar)$/i.exec(name)?.[1]?.toLowerCase();
}
