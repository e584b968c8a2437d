import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { errorCode, isInside, lstatIfExists, runProgram } from '@brine/host';
import { CommandError } from '@brine/plugin';
import { isDirectory } from '../file/paths.ts';

/** Which of the files that are already there win over the archive's. */
export type KeepRule = 'existing' | 'newer';

export interface Delivery {
  readonly destination: string;
  /** Paths within the destination that go first. */
  readonly remove?: readonly string[];
  /** The folders, relative and normalized, whose owner and mode the archive gives even if they exist. */
  readonly described?: ReadonlySet<string>;
  readonly keep?: KeepRule;
}

/**
 * Has `fill` extract into an empty, private folder, and then moves the result into the destination. If anything fails,
 * the destination is left as it was.
 */
export function deliver<T>(delivery: Delivery, fill: (folder: string) => T): T {
  const created = fs.mkdirSync(delivery.destination, { recursive: true });
  const root = fs.realpathSync(delivery.destination);
  const mover = new Mover(root, delivery);
  let workspace: string | undefined;
  let result: T;
  try {
    workspace = fs.mkdtempSync(join(root, '.brine-'));
    const folder = join(workspace, 'new');
    fs.mkdirSync(folder);
    result = fill(folder);
    for (const path of delivery.remove ?? []) mover.setAside(join(root, path));
    mover.merge(folder, root, '');
  } catch (error) {
    mover.undo();
    if (workspace) fs.rmSync(workspace, { recursive: true, force: true });
    if (created) removeEmptyFolders(delivery.destination, created);
    throw error;
  }
  for (const path of [workspace, ...mover.displaced]) fs.rmSync(path, { recursive: true, force: true });
  return result;
}

function removeEmptyFolders(deepest: string, highest: string): void {
  for (let folder = deepest; isInside(highest, folder) && fs.readdirSync(folder).length === 0; ) {
    fs.rmdirSync(folder);
    folder = dirname(folder);
  }
}

/** Changes a tree in steps that can each be taken back. */
class Mover {
  /** The old content, under spare names. */
  readonly displaced: string[] = [];
  private readonly reversals: (() => void)[] = [];
  private readonly root: string;
  private readonly delivery: Delivery;

  constructor(root: string, delivery: Delivery) {
    this.root = root;
    this.delivery = delivery;
  }

  setAside(path: string): void {
    if (!lstatIfExists(path)) return;
    const spare = spareName(this.within(dirname(path)));
    fs.renameSync(path, spare);
    this.remember(path, spare);
  }

  merge(from: string, to: string, relative: string): void {
    for (const name of fs.readdirSync(from)) {
      const [source, target] = [join(from, name), join(to, name)];
      const [fresh, old] = [fs.lstatSync(source), lstatIfExists(target)];
      if (!old) {
        move(source, target);
        this.reversals.push(() => fs.rmSync(target, { recursive: true }));
      } else if (fresh.isDirectory() && isDirectory(target)) {
        this.merge(source, this.within(target), join(relative, name));
      } else if (fresh.isDirectory() || old.isDirectory()) {
        throw new CommandError(`${target} exists, and is ${old.isDirectory() ? '' : 'not '}a directory`);
      } else if (!this.keeps(old, fresh)) {
        this.replace(source, target);
      }
    }
    if (!this.delivery.described?.has(relative) || this.delivery.keep === 'existing') return;
    const before = fs.statSync(to);
    copyAccess(fs.statSync(from), to);
    this.reversals.push(() => copyAccess(before, to));
  }

  undo(): void {
    for (const reverse of this.reversals.toReversed()) reverse();
  }

  private keeps(old: fs.Stats, fresh: fs.Stats): boolean {
    const { keep } = this.delivery;
    return keep === 'existing' || (keep === 'newer' && old.mtimeMs >= fresh.mtimeMs);
  }

  /** Where hard links work, the name never goes missing. */
  private replace(source: string, target: string): void {
    const spare = spareName(dirname(target));
    try {
      fs.linkSync(target, spare);
    } catch {
      fs.renameSync(target, spare);
    }
    this.remember(target, spare);
    move(source, target);
  }

  private remember(path: string, spare: string): void {
    this.displaced.push(spare);
    this.reversals.push(() => {
      fs.renameSync(spare, path);
      // Renaming one link of a file onto another leaves both.
      fs.rmSync(spare, { force: true });
    });
  }

  private within(folder: string): string {
    const real = fs.realpathSync(folder);
    if (isInside(this.root, real)) return real;
    throw new CommandError(`Refusing to extract into ${folder}: a symlink leads outside extraction directory`);
  }
}

function spareName(folder: string): string {
  return join(folder, `.brine-${randomUUID()}`);
}

function copyAccess({ uid, gid, mode }: fs.Stats, path: string): void {
  if (process.geteuid?.() === 0) fs.chownSync(path, uid, gid);
  if (fs.statSync(path).mode !== mode) fs.chmodSync(path, mode & 0o7777);
}

/** The target may be on another file system, mounted below the destination. */
function move(source: string, target: string): void {
  try {
    fs.renameSync(source, target);
  } catch (error) {
    if (errorCode(error) !== 'EXDEV') throw error;
    const copy = spareName(dirname(target));
    try {
      const { status, stderr } = runProgram('cp', ['-a', '--', source, copy]);
      if (status !== 0) throw new CommandError(stderr.trim());
      fs.renameSync(copy, target);
    } finally {
      fs.rmSync(copy, { recursive: true, force: true });
    }
  }
}
