import * as fs from 'node:fs';
import { lstatIfExists, type UserAccount, unlessMissing } from '@brine/host';
import { CommandError } from '@brine/plugin';
import { isFile } from '../file/paths.ts';
import { writeContent } from '../file/write.ts';

// Root edits these files inside folders that their users control. A user could swap any name there for a link to a
// file of root's, so each folder is held open while the next name is looked up in it.

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
const MAX_LINKS = 40;

/** Each character is one byte, so that lines in any encoding survive an edit. Empty if there is no such file. */
export function readByteText(path: string): string {
  return isFile(path) ? fs.readFileSync(path, 'latin1') : '';
}

/**
 * Replaces a file with what `edit` makes of its byte text. What is missing is created for `owner` alone.
 * A link in a user's folder is followed only as far as other folders of that user.
 */
export function editUserFile(path: string, owner: UserAccount | undefined, edit: (text: string) => string): void {
  const cursor = new Cursor(path, process.geteuid?.() === 0 ? owner : undefined);
  try {
    const pinned = cursor.descend();
    const old = unlessMissing(() => readRegularFile(pinned, path));
    const { mode, uid, gid } = old?.stats ?? { mode: 0o600, ...cursor.owner };
    const access = { mode: mode & 0o7777, ...(process.geteuid?.() === 0 && { uid, gid }) };
    writeContent(pinned, Buffer.from(edit(old?.text ?? ''), 'latin1'), access);
  } catch (error) {
    throw error instanceof Error && 'path' in error ? Object.assign(error, { path, dest: undefined }) : error;
  } finally {
    cursor.close();
  }
}

function readRegularFile(pinned: string, path: string): { text: string; stats: fs.Stats } {
  const fd = fs.openSync(pinned, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  try {
    const stats = fs.fstatSync(fd);
    if (!stats.isFile()) throw new CommandError(`${path} is not a regular file`);
    return { text: fs.readFileSync(fd, 'latin1'), stats };
  } finally {
    fs.closeSync(fd);
  }
}

class Cursor {
  readonly owner: UserAccount | undefined;
  private readonly path: string;
  private folder = fs.openSync('/', O_RDONLY | O_DIRECTORY);
  /** The users whose links have led here. */
  private readonly guides = new Set<number>();

  constructor(path: string, owner: UserAccount | undefined) {
    this.path = path;
    this.owner = owner;
  }

  /** Walks to the file's folder, and gives a name for the file that depends on no other folder. */
  descend(): string {
    const names = this.path.split('/').filter(Boolean);
    let links = 0;
    for (let name = names.shift(); name !== undefined; name = names.shift()) {
      const pinned = `/proc/${process.pid}/fd/${this.folder}/${name}`;
      const stats = lstatIfExists(pinned);
      if (stats?.isSymbolicLink()) {
        if (++links > MAX_LINKS) break;
        names.unshift(...this.follow(pinned));
        continue;
      }
      if (names.length === 0 || !stats) this.requireGuidesOwnFolder();
      if (names.length === 0) return pinned;
      if (stats) this.enter(pinned);
      else this.create(pinned, names.length === 1);
    }
    throw new CommandError(`${this.path} does not lead to a file`);
  }

  close(): void {
    fs.closeSync(this.folder);
  }

  private follow(link: string): string[] {
    const { uid } = fs.fstatSync(this.folder);
    if (uid !== 0 && uid !== process.geteuid?.()) this.guides.add(uid);
    const target = fs.readlinkSync(link);
    if (target.startsWith('/')) this.enter('/');
    return target.split('/').filter(Boolean);
  }

  private requireGuidesOwnFolder(): void {
    const { uid } = fs.fstatSync(this.folder);
    if ([...this.guides].some((guide) => guide !== uid)) {
      throw new CommandError(`${this.path} leads through a user's link to a folder that is not that user's`);
    }
  }

  private enter(path: string): void {
    const next = fs.openSync(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    this.close();
    this.folder = next;
  }

  private create(path: string, isLast: boolean): void {
    const owner = isLast ? this.owner : undefined;
    fs.mkdirSync(path, owner ? 0o700 : 0o777);
    this.enter(path);
    if (owner) fs.fchownSync(this.folder, owner.uid, owner.gid);
  }
}
