import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type Logger, StatCache, writeFileAtomic } from '@brine/host';
import { CommandError } from '@brine/plugin';
import { compareText, type Dict } from '@brine/values';
import type { Backend } from '../backends.ts';
import type { Listing } from '../listing.ts';
import type { FoundFile } from '../roots.ts';
import { confinedPath } from '../url.ts';
import { Commit } from './commit.ts';
import { Environments } from './environments.ts';
import { FORMAT, fetchRemote, isCommitId, type Refs, refsOf } from './mirror.ts';
import { configuredRemotes, distinctRemotes, gitFolder, type Remote } from './remotes.ts';
import { keepInUse } from './scratch.ts';

/** The refs of every remote at one moment, by the name of the remote's folder. */
type Revision = Readonly<Record<string, Refs | undefined>>;

const revisions = new StatCache<Revision>(16);
const listings = new StatCache<Listing>(64);

/** The `gitfs` backend. Its views are cheap, and each shows one revision. */
export class Gitfs {
  private readonly remotes: readonly Environments[];
  private readonly folder: string;
  private readonly log: Logger | undefined;

  /** Throws `UserError` if a remote is malformed. */
  constructor(opts: Dict, log?: Logger) {
    this.remotes = configuredRemotes(opts, 'gitfs').map((remote) => new Environments(remote));
    this.folder = join(gitFolder(opts, 'gitfs'), 'revisions');
    this.log = log;
  }

  fetch(): void {
    for (const remote of distinctRemotes(this.remotes.map(({ remote }) => remote))) fetchRemote(remote, this.log);
  }

  /** Keeps the present revision, and gives a name by which any process can ask for it. */
  pin(): string {
    const text = JSON.stringify({ format: FORMAT, revision: this.latest() });
    const name = createHash('sha256').update(text).digest('hex').slice(0, 32);
    if (!keepInUse(join(this.folder, name))) {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      writeFileAtomic(join(this.folder, name), text);
    }
    return name;
  }

  view(pinned: string | undefined): Backend {
    return new GitView(this.remotes, pinned === undefined ? this.latest() : this.kept(pinned));
  }

  private latest(): Revision {
    return Object.fromEntries(this.remotes.map(({ remote }) => [keyOf(remote), refsOf(remote, this.log)]));
  }

  private kept(name: string): Revision {
    const path = join(this.folder, name);
    if (!/^[\da-f]{32}$/.test(name) || !keepInUse(path)) {
      throw new CommandError('The gitfs revision that this job began with is gone: the cache has been cleared');
    }
    return revisions.get(path, () => JSON.parse(readFileSync(path, 'utf8')).revision);
  }
}

const keyOf = (remote: Remote): string => basename(remote.folder);

/** What one remote adds to an environment. */
interface Layer {
  readonly remote: Remote;
  readonly id: string;
  readonly root: string;
  readonly mountpoint: string;
}

class GitView implements Backend {
  readonly name = 'gitfs';
  private readonly sources: { source: Environments; refs: Refs }[];

  constructor(remotes: readonly Environments[], revision: Revision) {
    this.sources = remotes.flatMap((source) => {
      const refs = revision[keyOf(source.remote)];
      return refs ? [{ source, refs }] : [];
    });
  }

  environments(): string[] {
    return [...new Set(this.sources.flatMap(({ source, refs }) => source.names(refs)))].sort(compareText);
  }

  find(requested: string, saltenv: string): FoundFile | undefined {
    const path = confinedPath(requested);
    if (path === undefined) return undefined;
    for (const { remote, id, root, mountpoint } of this.layers(saltenv)) {
      const localPath =
        path.startsWith(mountpoint) && Commit.of(remote, id).extract(root, path.slice(mountpoint.length));
      if (localPath) return { path, localPath, stats: statSync(localPath, { bigint: true }) };
    }
    return undefined;
  }

  list(saltenv: string): Listing {
    const layers = this.layers(saltenv);
    const key = JSON.stringify(layers.map(({ id, root, mountpoint }) => [id, root, mountpoint]));
    return listings.get(key, () => listLayers(layers));
  }

  private layers(saltenv: string): Layer[] {
    const isKnown =
      isCommitId(saltenv) || this.sources.some(({ source, refs }) => source.names(refs).includes(saltenv));
    return this.sources.flatMap(({ source, refs }) => {
      const id = isKnown || source.fallback ? source.objectFor(refs, saltenv) : undefined;
      const [root, mountpoint] = [source.prefix(saltenv, 'root'), source.prefix(saltenv, 'mountpoint')];
      return id ? [{ remote: source.remote, id, root, mountpoint }] : [];
    });
  }
}

function listLayers(layers: readonly Layer[]): Listing {
  const [files, dirs, symlinks] = [new Set<string>(), new Set<string>(), new Map<string, string>()];
  for (const { remote, id, root, mountpoint } of layers) {
    const commit = Commit.of(remote, id);
    if (root !== '' && !commit.folders.has(root.slice(0, -1))) continue;
    const mounted = (path: string): string => mountpoint + path.slice(root.length);
    for (const path of commit.files.keys()) {
      if (!path.startsWith(root) || files.has(mounted(path))) continue;
      files.add(mounted(path));
      if (commit.links.has(path)) symlinks.set(mounted(path), commit.links.get(path) as string);
    }
    for (const path of commit.folders) if (path.startsWith(root)) dirs.add(mounted(path));
    if (mountpoint !== '') dirs.add(mountpoint.slice(0, -1));
  }
  return { files: [...files].sort(compareText), dirs: [...dirs].sort(compareText), emptyDirs: [], symlinks };
}
