import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { statIfExists, unlessMissing } from '@brine/host';

export interface Rotation {
  /** Zero, here or in `backups`, leaves rotation to other tools. */
  readonly maxBytes: number;
  readonly backups: number;
}

/** A file that several processes append to, and that logrotate may move away at any time. */
export class LogFile {
  private readonly path: string;
  private readonly rotation: Rotation;
  private open: { fd: number; inode: number } | undefined;

  constructor(path: string, rotation: Rotation) {
    this.path = path;
    this.rotation = rotation;
  }

  append(text: string): void {
    const { maxBytes, backups } = this.rotation;
    let stats = statIfExists(this.path);
    if (stats?.isFile() && maxBytes > 0 && backups > 0 && stats.size + Buffer.byteLength(text) >= maxBytes) {
      this.rotate();
      stats = undefined;
    }
    const { fd } = this.open && this.open.inode === stats?.ino ? this.open : this.reopen();
    fs.writeFileSync(fd, text);
  }

  private reopen(): { fd: number } {
    fs.mkdirSync(dirname(this.path), { recursive: true, mode: 0o755 });
    const fd = fs.openSync(this.path, 'a', 0o640);
    if (this.open) fs.closeSync(this.open.fd);
    this.open = { fd, inode: fs.fstatSync(fd).ino };
    return this.open;
  }

  private rotate(): void {
    for (let age = this.rotation.backups; age > 0; age--) {
      unlessMissing(() => fs.renameSync(age === 1 ? this.path : `${this.path}.${age - 1}`, `${this.path}.${age}`));
    }
  }
}
