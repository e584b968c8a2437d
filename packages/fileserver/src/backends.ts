import type { Logger } from '@brine/host';
import { compareText, type Dict, textsAt } from '@brine/values';
import { Gitfs } from './git/gitfs.ts';
import type { Listing } from './listing.ts';
import { type Confinement, type FoundFile, Roots } from './roots.ts';

/** One entry of `fileserver_backend`. */
export interface Backend {
  readonly name: string;
  environments(): string[];
  find(path: string, saltenv: string): FoundFile | undefined;
  /** It may leave out the top-level entries that do not begin with `top`. */
  list(saltenv: string, top?: string): Listing;
}

export interface ServedFile extends FoundFile {
  readonly backend: string;
}

/** In order of precedence. */
export function backendNames(opts: Dict): string[] {
  const names = opts.has('fileserver_backend') ? textsAt(opts, 'fileserver_backend') : ['roots'];
  return [...new Set(names.map((name) => (name === 'git' ? 'gitfs' : name)))];
}

/** The backends that the options name. Pillar's roots have none but themselves. */
export class Backends {
  readonly hashType: string;
  readonly gitfs: Gitfs | undefined;
  private readonly roots: Roots;
  private readonly names: readonly string[];

  constructor(opts: Dict, rootsKey: string, log?: Logger, confinement?: Confinement) {
    this.roots = new Roots(opts, rootsKey, confinement);
    this.hashType = this.roots.hashType;
    this.names = rootsKey === 'file_roots' ? backendNames(opts) : ['roots'];
    this.gitfs = this.names.includes('gitfs') ? new Gitfs(opts, log) : undefined;
  }

  /** The files as they are now, or with gitfs at a revision that was pinned. */
  view(revision: string | undefined): FileView {
    return new FileView(this.names.map((name) => (name === 'gitfs' && this.gitfs?.view(revision)) || this.roots));
  }
}

export class FileView {
  readonly backends: readonly Backend[];

  constructor(backends: readonly Backend[]) {
    this.backends = backends;
  }

  environments(): string[] {
    return union(this.backends.map((backend) => backend.environments()));
  }

  /** From the first backend that has the file. */
  find(path: string, saltenv: string): ServedFile | undefined {
    for (const backend of this.backends) {
      const file = backend.find(path, saltenv);
      if (file) return { path: file.path, localPath: file.localPath, stats: file.stats, backend: backend.name };
    }
    return undefined;
  }

  /** `prefix` is only a hint. Every highstate looks for extensions under `_`, which must not cost a walk of the tree. */
  list(saltenv: string, prefix?: string): Listing {
    const listings = this.backends.map((backend) => backend.list(saltenv, prefix === '_' ? prefix : ''));
    if (listings.length === 1) return listings[0] as Listing;
    const joined = (kind: 'files' | 'dirs' | 'emptyDirs'): string[] => union(listings.map((listing) => listing[kind]));
    const symlinks = new Map(listings.toReversed().flatMap((listing) => [...listing.symlinks]));
    return { files: joined('files'), dirs: joined('dirs'), emptyDirs: joined('emptyDirs'), symlinks };
  }
}

function union(lists: readonly (readonly string[])[]): string[] {
  return [...new Set(lists.flat())].sort(compareText);
}
