import { type Dirent, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isInside, unlessUnreachable, type Watch } from '@brine/host';
import { compareText } from '@brine/values';

/** Everything in an environment, as sorted relative paths. */
export interface Listing {
  readonly files: readonly string[];
  readonly dirs: readonly string[];
  readonly emptyDirs: readonly string[];
  readonly symlinks: ReadonlyMap<string, string>;
}

export interface ListingRules {
  readonly followSymlinks: boolean;
  readonly ignoreSymlinks: boolean;
  isIgnored(path: string): boolean;
  /** Whether what a link leads to may be served. */
  mayFollow(link: string, realTarget: string): boolean;
}

export function listRoots(roots: readonly string[], rules: ListingRules, watch: Watch, top = ''): Listing {
  const walker = new Walker(rules, watch);
  for (const root of roots) walker.walkRoot(root, top);
  const sorted = (paths: Set<string>): string[] => [...paths].sort(compareText);
  const { files, dirs, emptyDirs, symlinks } = walker;
  return { files: sorted(files), dirs: sorted(dirs), emptyDirs: sorted(emptyDirs), symlinks };
}

export function realPath(path: string): string | undefined {
  return unlessUnreachable(() => realpathSync.native(path));
}

class Walker {
  readonly files = new Set<string>();
  readonly dirs = new Set<string>();
  readonly emptyDirs = new Set<string>();
  readonly symlinks = new Map<string, string>();
  private readonly rules: ListingRules;
  private readonly watch: Watch;

  constructor(rules: ListingRules, watch: Watch) {
    this.rules = rules;
    this.watch = watch;
  }

  walkRoot(root: string, top: string): void {
    const entries = this.read(root)?.filter(({ name }) => name.startsWith(top));
    const realRoot = realPath(root);
    if (entries && realRoot) this.walk(entries, '', [realRoot]);
  }

  private read(folder: string): Dirent[] | undefined {
    this.watch(folder);
    return unlessUnreachable(() => readdirSync(folder, { withFileTypes: true }));
  }

  /** `trail` holds the real paths of the folders from the root down to this one. */
  private walk(entries: Dirent[], prefix: string, trail: string[]): void {
    for (const entry of entries) {
      const path = prefix + entry.name;
      const onDisk = join(trail.at(-1) as string, entry.name);
      if (entry.isSymbolicLink()) this.visitLink(path, onDisk, trail);
      else if (entry.isDirectory()) this.visitFolder(path, onDisk, trail);
      else if (!this.rules.isIgnored(path)) this.files.add(path);
    }
  }

  private visitFolder(path: string, real: string, trail: string[]): void {
    const entries = this.read(real);
    if (!this.rules.isIgnored(path)) this.addFolder(path, entries);
    if (entries) this.walk(entries, `${path}/`, [...trail, real]);
  }

  private visitLink(path: string, link: string, trail: string[]): void {
    const { followSymlinks, ignoreSymlinks, isIgnored, mayFollow } = this.rules;
    const isFolder = this.watch(link)?.isDirectory();
    const target = unlessUnreachable(() => readlinkSync(link));
    if (target === undefined) return;
    const real = realPath(link) ?? resolve(dirname(link), target);
    // A link that leaves its root would dangle on a minion, so it stands for its content instead.
    const isReported = !followSymlinks || isInside(trail[0] as string, real);
    if (!isReported && !mayFollow(link, real)) return;
    const entries = isFolder ? this.read(real) : undefined;
    // Ignoring a link hides the link alone, not what is reached through it.
    if (!ignoreSymlinks && !isIgnored(path)) {
      if (isReported) this.symlinks.set(path, target);
      if (isFolder) this.addFolder(path, entries);
      else this.files.add(path);
    }
    if (entries && followSymlinks && !trail.includes(real)) this.walk(entries, `${path}/`, [...trail, real]);
  }

  private addFolder(path: string, entries: Dirent[] | undefined): void {
    this.dirs.add(path);
    if (entries?.length === 0) this.emptyDirs.add(path);
  }
}

/** Salt's `prefix` is the start of the text, not a folder: `web` also selects `webapp/x`. */
function prefixTest(prefix: string): (path: string) => boolean {
  const start = prefix.replace(/^\/+|(?<!\/)\/+$/g, '');
  return (path) => path.startsWith(start);
}

export function pathsWithPrefix(paths: readonly string[], prefix = ''): string[] {
  return paths.filter(prefixTest(prefix));
}

export function linksWithPrefix(links: ReadonlyMap<string, string>, prefix = ''): Map<string, string> {
  const test = prefixTest(prefix);
  return new Map([...links].filter(([path]) => test(path)));
}
