import { join } from 'node:path';
import { Dict, dictAt, listAt, splitLines } from '@brine/values';
import { isDirectory, isFile } from '../file/paths.ts';
import type { Git } from './git.ts';

// What both the states and the functions ask of a repository.

/** A linked working tree has a file in place of its `.git` folder. */
export function isCheckout(path: string): boolean {
  return isDirectory(join(path, '.git')) || isFile(join(path, '.git'));
}

export function commitOf(git: Git, rev: string): string | null {
  return git.ask('rev-parse', '--verify', '--quiet', `${rev}^{commit}`);
}

export function refNames(git: Git, kind: 'heads' | 'remotes' | 'tags'): string[] {
  return git
    .lines('for-each-ref', '--format=%(refname)', `refs/${kind}/`)
    .map((ref) => ref.slice(`refs/${kind}/`.length));
}

/** The ids of a remote's refs, by full name. */
export function remoteRefs(git: Git, ...args: string[]): Map<string, string> {
  const pairs = git.lines('ls-remote', ...args).map((line) => line.split('\t'));
  return new Map(pairs.map(([id = '', name = '']) => [name, id]));
}

export function remoteUrl(git: Git, remote: string): string | null {
  return git.ask('config', '--local', '--get', `remote.${remote}.url`);
}

/** Unlike removing and adding it, this keeps what tracks the remote. */
export function setRemoteUrl(git: Git, remote: string, url: string): void {
  git.run('remote', remoteUrl(git, remote) === null ? 'add' : 'set-url', '--', remote, url);
}

const FETCH_LINE = /^[\s*t]*(?:([\da-f]+)\.\.([\da-f]+)|\[(?:new (tag|branch)|tag update)\])\s+(.+?)\s*->/;

/** Fetches, and tells which refs are new or have moved forward. */
export function fetchRefs(git: Git, ...args: string[]): Dict {
  const news = new Dict();
  for (const line of splitLines(git.report('fetch', ...args))) {
    const [, old, fresh = '', kind, name] = FETCH_LINE.exec(line) ?? [];
    if (name === undefined) continue;
    if (old) {
      const move = new Dict().set('old', old).set('new', fresh);
      news.set('updated branches', (dictAt(news, 'updated branches') ?? new Dict()).set(name, move));
    } else {
      appendAt(news, kind === undefined ? 'updated tags' : kind === 'tag' ? 'new tags' : 'new branches', name);
    }
  }
  return news;
}

export function appendAt(lists: Dict, key: string, item: string): void {
  lists.set(key, [...(listAt(lists, key) ?? []), item]);
}
