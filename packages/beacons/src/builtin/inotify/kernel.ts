// inotify(7) itself. Node's `fs.watch` has only "rename" and "change", and cannot see a file opened, read or closed.
import { closeSync, constants, readSync } from 'node:fs';
import { getSystemErrorName } from 'node:util';
import { errorCode } from '@brine/host';

export const MASKS = {
  access: 0x1,
  modify: 0x2,
  attrib: 0x4,
  close_write: 0x8,
  close_nowrite: 0x10,
  open: 0x20,
  moved_from: 0x40,
  moved_to: 0x80,
  create: 0x100,
  delete: 0x200,
  delete_self: 0x400,
  move_self: 0x800,
  unmount: 0x2000,
  ignored: 0x8000,
  onlydir: 0x1000000,
  excl_unlink: 0x4000000,
  oneshot: 0x80000000,
} as const;
export const OVERFLOW = 0x4000;
export const IS_FOLDER = 0x40000000;

const O_CLOEXEC = 0x80000;
const HEADER_BYTES = 16;

export interface Notice {
  readonly watch: number;
  readonly mask: number;
  /** Empty when it is about the watched thing itself. */
  readonly name: string;
}

/** Such as `IN_CREATE|IN_ISDIR`. */
export function changeName(mask: number): string {
  const [name = ''] = Object.entries(MASKS).find(([, bit]) => mask & bit) ?? [];
  return `IN_${name.toUpperCase()}${mask & IS_FOLDER ? '|IN_ISDIR' : ''}`;
}

async function bind() {
  const { default: koffi } = await import('koffi');
  const libc = koffi.load(null);
  return {
    lastError: () => getSystemErrorName(-koffi.errno()),
    init: libc.func('int inotify_init1(int)'),
    add: libc.func('int inotify_add_watch(int, const char *, uint32_t)'),
    remove: libc.func('int inotify_rm_watch(int, int)'),
  };
}
type Calls = Awaited<ReturnType<typeof bind>>;
let bound: Promise<Calls> | undefined;

export class Inotify {
  private readonly calls: Calls;
  private readonly buffer = Buffer.allocUnsafe(64 * 1024);
  /** Undefined once closed: the number may by then be another file's. */
  private fd: number | undefined;

  private constructor(calls: Calls, fd: number) {
    this.calls = calls;
    this.fd = fd;
  }

  static async open(): Promise<Inotify> {
    bound ??= bind();
    const calls = await bound;
    const fd = calls.init(constants.O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) throw new Error(`inotify cannot start (${calls.lastError()}). See fs.inotify.max_user_instances`);
    return new Inotify(calls, fd);
  }

  /** Gives the watch's number, or the code of the error. */
  add(path: string, mask: number): number | string {
    if (this.fd === undefined) return 'EBADF';
    const watch: number = this.calls.add(this.fd, path, mask >>> 0);
    return watch < 0 ? this.calls.lastError() : watch;
  }

  remove(watch: number): void {
    if (this.fd !== undefined) this.calls.remove(this.fd, watch);
  }

  /** What has happened since the last call, up to about `limit` notices. It does not wait. */
  read(limit: number): Notice[] {
    const { buffer } = this;
    const notices: Notice[] = [];
    while (notices.length < limit) {
      const size = this.fill();
      if (size === 0) break;
      for (let at = 0; at < size; ) {
        const end = at + HEADER_BYTES + buffer.readUInt32LE(at + 12);
        const name = buffer.toString('utf8', at + HEADER_BYTES, end).replace(/\0+$/, '');
        notices.push({ watch: buffer.readInt32LE(at), mask: buffer.readUInt32LE(at + 4), name });
        at = end;
      }
    }
    return notices;
  }

  close(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
  }

  private fill(): number {
    try {
      return this.fd === undefined ? 0 : readSync(this.fd, this.buffer);
    } catch (error) {
      if (errorCode(error) === 'EAGAIN') return 0;
      throw error;
    }
  }
}
