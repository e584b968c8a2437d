import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { isInside, type Logger } from '@brine/host';
import { changeName, type Inotify, IS_FOLDER, MASKS, type Notice, OVERFLOW } from './kernel.ts';
import type { Rule } from './rules.ts';

export interface Change {
  /** What is being watched: the file itself, or its folder. */
  readonly tag: string;
  readonly path: string;
  readonly change: string;
}

/** The kernel sends these unasked. */
const ALWAYS = MASKS.ignored | MASKS.unmount;
const ARRIVALS = MASKS.create | MASKS.moved_to;

/** Keeps a watch on every path that the rules cover, as files and folders come and go. */
export class WatchedTree {
  private readonly inotify: Inotify;
  private readonly rules: readonly Rule[];
  private readonly log: Logger;
  private readonly watches = new Map<number, { path: string; rule: Rule }>();
  /** The inode that each rule's own watch is on. */
  private readonly inodes = new Map<Rule, bigint>();
  private readonly refusals = new Set<string>();

  constructor(inotify: Inotify, rules: readonly Rule[], log: Logger) {
    this.inotify = inotify;
    this.rules = rules;
    this.log = log;
  }

  /** Watches the configured paths that have appeared, or have been replaced. */
  async renew(): Promise<void> {
    for (const rule of this.rules) {
      const inode = (await stat(rule.path, { bigint: true }).catch(() => undefined))?.ino;
      if (inode === undefined || inode === this.inodes.get(rule)) continue;
      this.forget(rule, rule.path);
      if (await this.add(rule, rule.path, rule.recurses)) this.inodes.set(rule, inode);
    }
  }

  /** Acts on a notice, and gives the changes to report. */
  async digest({ watch, mask, name }: Notice): Promise<Change[]> {
    if (mask & OVERFLOW) {
      // New folders may have been missed too.
      this.inodes.clear();
      return this.rules.map(({ path }) => ({ tag: path, path, change: 'IN_Q_OVERFLOW' }));
    }
    const watched = this.watches.get(watch);
    if (!watched) return [];
    const { path: folder, rule } = watched;
    const path = join(folder, name);
    const changes = this.reportable(rule, folder, path, mask);
    if (mask & MASKS.ignored) {
      this.watches.delete(watch);
      if (path === rule.path) this.inodes.delete(rule);
    } else if (mask & IS_FOLDER && mask & MASKS.moved_from) this.forget(rule, path);
    else if (mask & IS_FOLDER && mask & MASKS.moved_to && followsFolders(rule)) await this.add(rule, path, true);
    else if (mask & IS_FOLDER && mask & MASKS.create && rule.addsFolders) await this.add(rule, path, true, changes);
    return changes;
  }

  private reportable(rule: Rule, tag: string, path: string, mask: number): Change[] {
    return mask & (rule.mask | ALWAYS) && !rule.excludes(path) ? [{ tag, path, change: changeName(mask) }] : [];
  }

  /** What a new folder already holds was created unseen, and goes into `found`. */
  private async add(rule: Rule, path: string, deeply: boolean, found?: Change[]): Promise<boolean> {
    if (path !== rule.path && (rule.excludes(path) || this.rules.some((other) => other.path === path))) return false;
    const watch = this.inotify.add(path, rule.mask | (followsFolders(rule) ? ARRIVALS | MASKS.moved_from : 0));
    if (typeof watch === 'string') return this.complain(path, watch);
    this.watches.set(watch, { path, rule });
    for (const entry of deeply ? await readdir(path, { withFileTypes: true }).catch(() => []) : []) {
      const [inner, isFolder] = [join(path, entry.name), entry.isDirectory()];
      found?.push(...this.reportable(rule, path, inner, MASKS.create | (isFolder ? IS_FOLDER : 0)));
      if (isFolder) await this.add(rule, inner, true, found);
    }
    return true;
  }

  private forget(rule: Rule, top: string): void {
    for (const [watch, watched] of this.watches) {
      if (watched.rule !== rule || !isInside(top, watched.path)) continue;
      this.watches.delete(watch);
      this.inotify.remove(watch);
    }
  }

  private complain(path: string, code: string): false {
    // The first two mean that the path, or the beacon, has just gone.
    if (code === 'ENOENT' || code === 'EBADF' || this.refusals.has(code)) return false;
    this.refusals.add(code);
    const remedy = code === 'ENOSPC' ? ' Raise fs.inotify.max_user_watches.' : '';
    this.log.error(`The inotify beacon cannot watch ${path} (${code}), and perhaps other paths.${remedy}`);
    return false;
  }
}

function followsFolders(rule: Rule): boolean {
  return rule.recurses || rule.addsFolders;
}
