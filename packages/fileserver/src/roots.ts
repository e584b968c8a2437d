import type { BigIntStats } from 'node:fs';
import { join } from 'node:path';
import { isInside, StatCache, statPath } from '@brine/host';
import { compareText, compileGlob, compileRegex, Dict, dictAt, str, textAt, textsAt, truthy } from '@brine/values';
import { foldersOf } from './folders.ts';
import { type Listing, listRoots, realPath } from './listing.ts';
import { confinedPath } from './url.ts';

export interface FoundFile {
  /** Within the environment, in normal form. */
  readonly path: string;
  readonly localPath: string;
  readonly stats: BigIntStats;
}

/** Keeps symlinks from serving what lies outside the roots. */
export interface Confinement {
  /** Further folders that links may lead to. */
  readonly allowed: readonly string[];
  onRefusal(link: string): void;
}

const listings = new StatCache<Listing>(64);

/** The files that a setting such as `file_roots` makes available, by environment. */
export class Roots {
  readonly name = 'roots';
  readonly hashType: string;
  private readonly setting: Dict;
  private readonly followSymlinks: boolean;
  private readonly ignoreSymlinks: boolean;
  private readonly ignoreTests: ((path: string) => boolean)[];
  private readonly confinement: Confinement | undefined;
  /** Everything but the folders that shapes a listing. */
  private readonly rulesKey: string;

  constructor(opts: Dict, rootsKey: string, confinement?: Confinement) {
    // Salt's ignore rules and symlink options do not apply to pillar.
    const rules = rootsKey === 'file_roots' ? opts : new Dict();
    const [regexes, globs] = [textsAt(rules, 'file_ignore_regex'), textsAt(rules, 'file_ignore_glob')];
    this.hashType = textAt(opts, 'hash_type') ?? 'sha256';
    this.setting = dictAt(opts, rootsKey) ?? new Dict();
    this.followSymlinks = truthy(rules.get('fileserver_followsymlinks') ?? true);
    this.ignoreSymlinks = truthy(rules.get('fileserver_ignoresymlinks'));
    this.ignoreTests = [...regexes.map(searchTest), ...globs.map(compileGlob)];
    this.confinement = confinement;
    this.rulesKey = JSON.stringify([regexes, globs, this.followSymlinks, this.ignoreSymlinks, confinement]);
  }

  environments(): string[] {
    return this.setting.keys().map(str).sort(compareText);
  }

  /** The regular file at this path in the first root that has one. */
  find(requested: string, saltenv: string): FoundFile | undefined {
    const path = confinedPath(requested);
    if (path === undefined) return undefined;
    const roots = foldersOf(this.setting, saltenv);
    for (const root of roots) {
      const localPath = join(root, path);
      const stats = statPath(localPath);
      if (!stats?.isFile() || this.isIgnored(localPath)) continue;
      if (this.mayServe(localPath, root, roots)) return { path, localPath, stats };
    }
    return undefined;
  }

  list(saltenv: string, top = ''): Listing {
    const roots = foldersOf(this.setting, saltenv);
    const rules = {
      followSymlinks: this.followSymlinks,
      ignoreSymlinks: this.ignoreSymlinks,
      isIgnored: (path: string) => this.isIgnored(path),
      mayFollow: (link: string, real: string) => this.mayFollow(link, real, roots),
    };
    return listings.get(this.rulesKey + JSON.stringify([roots, top]), (watch) => listRoots(roots, rules, watch, top));
  }

  private isIgnored(path: string): boolean {
    return this.ignoreTests.some((test) => test(path));
  }

  private mayServe(localPath: string, root: string, roots: readonly string[]): boolean {
    if (this.followSymlinks && !this.confinement) return true;
    const real = realPath(localPath);
    if (real === undefined) return false;
    return holds(root, real) || (this.followSymlinks && this.mayFollow(localPath, real, roots));
  }

  private mayFollow(link: string, real: string, roots: readonly string[]): boolean {
    if (!this.confinement) return true;
    // A minion may ask for any environment, so a link into another one reveals nothing.
    const served = this.environments().flatMap((saltenv) => foldersOf(this.setting, saltenv));
    if ([...roots, ...served, ...this.confinement.allowed].some((folder) => holds(folder, real))) return true;
    this.confinement.onRefusal(link);
    return false;
  }
}

function searchTest(pattern: string): (path: string) => boolean {
  const regex = compileRegex(pattern);
  return (path) => Boolean(regex.search(path));
}

function holds(folder: string, real: string): boolean {
  const realFolder = realPath(folder);
  return realFolder !== undefined && isInside(realFolder, real);
}
