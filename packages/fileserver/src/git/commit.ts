import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { replaceFile, StatCache } from '@brine/host';
import { CommandError } from '@brine/plugin';
import { confinedPath } from '../url.ts';
import { repositoryOf } from './mirror.ts';
import type { Remote } from './remotes.ts';
import { runGit } from './run.ts';
import { madeOnce } from './scratch.ts';

interface Blob {
  readonly id: string;
  readonly mode: number;
}

const MAX_LINKS = 40;
const read = new StatCache<Commit>(256);

/** The files of one commit, exactly as they were committed: no attribute or filter of git's applies. */
export class Commit {
  readonly files = new Map<string, Blob>();
  readonly folders = new Set<string>();
  /** The target of each file that is a symlink. */
  readonly links: ReadonlyMap<string, string>;
  private readonly remote: Remote;
  private readonly id: string;

  static of(remote: Remote, id: string): Commit {
    return read.get(`${remote.folder} ${id}`, () => new Commit(remote, id));
  }

  private constructor(remote: Remote, id: string) {
    this.remote = remote;
    this.id = id;
    const linkPaths: string[] = [];
    for (const line of runGit(repositoryOf(remote), ['ls-tree', '-r', '-t', '-z', id]).toString().split('\0')) {
      const [, mode = '', type, blob = '', path = ''] = /^(\d+) (\w+) (\w+)\t(.*)$/s.exec(line) ?? [];
      // A tree can be made by hand, with any name in it.
      if (confinedPath(path) !== path) continue;
      if (type === 'tree') this.folders.add(path);
      if (type === 'blob') this.files.set(path, { id: blob, mode: mode === '100755' ? 0o755 : 0o644 });
      if (mode === '120000') linkPaths.push(path);
    }
    const targets = this.contents(linkPaths);
    this.links = new Map(linkPaths.map((path, index) => [path, String(targets[index])]));
  }

  /** A file on this host with the content and mode of the one at `path` below `root`, which no symlink may leave. */
  extract(root: string, path: string): string | undefined {
    const real = this.followLinks(root + path);
    const blob = real?.startsWith(root) && this.files.get(real);
    if (!blob) return undefined;
    const folder = madeOnce(join(this.remote.folder, 'files', `${blob.id}-${blob.mode.toString(8)}`), (draft) => {
      const pour = (fd: number): unknown => runGit(repositoryOf(this.remote), ['cat-file', 'blob', blob.id], { fd });
      replaceFile(join(draft, 'content'), pour, { mode: blob.mode });
    });
    return join(folder, 'content');
  }

  /** A folder on this host that holds `root` of the commit, at `mountpoint`. Undefined if there is no such root. */
  checkOut(root: string, mountpoint: string): string | undefined {
    if (root !== '' && !this.folders.has(root)) return undefined;
    const checkouts = join(this.remote.folder, 'checkouts');
    const inner = join(
      madeOnce(join(checkouts, this.id), (draft) => this.writeAll(draft)),
      root,
    );
    if (mountpoint === '') return inner;
    return madeOnce(join(checkouts, [this.id, root, mountpoint].map(encodeURIComponent).join('+')), (draft) => {
      mkdirSync(dirname(join(draft, mountpoint)), { recursive: true });
      symlinkSync(inner, join(draft, mountpoint));
    });
  }

  private writeAll(top: string): void {
    for (const folder of this.folders) mkdirSync(join(top, folder), { recursive: true });
    const paths = [...this.files.keys()].filter((path) => !this.links.has(path));
    for (const [index, content] of this.contents(paths).entries()) {
      const path = paths[index] as string;
      writeFileSync(join(top, path), content, { mode: this.files.get(path)?.mode, flush: true });
    }
    // Last, so that nothing is written through one.
    for (const [path, target] of this.links) symlinkSync(target, join(top, path));
  }

  private contents(paths: readonly string[]): Buffer[] {
    if (paths.length === 0) return [];
    const input = paths.map((path) => `${this.files.get(path)?.id}\n`).join('');
    const output = runGit(repositoryOf(this.remote), ['cat-file', '--batch=%(objectsize)'], { input });
    let offset = 0;
    return paths.map((path) => {
      const start = output.indexOf('\n', offset) + 1;
      const size = Number(output.toString('latin1', offset, start));
      if (!Number.isInteger(size)) throw new CommandError(`The copy of '${this.remote.id}' has lost ${path}`);
      offset = start + size + 1;
      return output.subarray(start, start + size);
    });
  }

  /** Undefined for a loop, and for a link that leads out of the commit. */
  private followLinks(path: string): string | undefined {
    const [reached, ahead]: [string[], string[]] = [[], path.split('/')];
    for (let count = 0; ahead.length > 0; ) {
      const name = ahead.shift() as string;
      const target = this.links.get([...reached, name].join('/'));
      if (target !== undefined) {
        if (++count > MAX_LINKS || target.startsWith('/')) return undefined;
        ahead.unshift(...target.split('/'));
      } else if (name === '..') {
        if (reached.pop() === undefined) return undefined;
      } else if (name !== '' && name !== '.') reached.push(name);
    }
    return reached.join('/');
  }
}
