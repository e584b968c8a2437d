import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve, sep } from 'node:path';
import { errorCode, unlessMissing } from './errors.ts';

export interface WriteOptions {
  /** Default: the mode of the file being replaced, or 0666 less the umask. */
  readonly mode?: number;
  /** Default: the owner of the file being replaced. */
  readonly uid?: number;
  readonly gid?: number;
  /** Whether the content must survive a power cut. Default: true. Caches go without. */
  readonly durable?: boolean;
}

/** Replaces a file in one step. Readers see the old content or the new, and never wider permissions than asked. */
export function writeFileAtomic(path: string, content: string | Uint8Array, options: WriteOptions = {}): void {
  replaceFile(path, (fd) => fs.writeFileSync(fd, content), options);
}

/** As `writeFileAtomic`, for content that `fill` writes in pieces. If `fill` throws, the old file stays. */
export function replaceFile(path: string, fill: (fd: number) => void, options: WriteOptions = {}): void {
  const old = statIfExists(path);
  const mode = options.mode ?? (old && old.mode & 0o7777);
  const temporary = join(dirname(path), `.brine-${process.pid}-${Math.random().toString(36).slice(2)}`);
  const fd = fs.openSync(temporary, 'wx', mode === undefined ? 0o666 : 0o600);
  try {
    fill(fd);
    const created = fs.fstatSync(fd);
    const inherited = process.geteuid?.() === 0 ? old : undefined;
    const uid = options.uid ?? inherited?.uid ?? created.uid;
    const gid = options.gid ?? inherited?.gid ?? created.gid;
    // Ownership first: changing it clears the set-id bits.
    if (uid !== created.uid || gid !== created.gid) fs.fchownSync(fd, uid, gid);
    if (mode !== undefined) fs.fchmodSync(fd, mode);
    if (options.durable ?? true) fs.fsyncSync(fd);
    fs.renameSync(temporary, path);
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    throw error;
  } finally {
    fs.closeSync(fd);
  }
}

/** Makes the names in a folder survive a power cut, as flushing a file does for its content. */
export function syncDirectory(path: string): void {
  const fd = fs.openSync(path, 'r');
  try {
    fs.fsyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

export function statIfExists(path: string): fs.Stats | undefined {
  return unlessMissing(() => fs.statSync(path, { throwIfNoEntry: false }));
}

export function lstatIfExists(path: string): fs.Stats | undefined {
  return unlessMissing(() => fs.lstatSync(path, { throwIfNoEntry: false }));
}

export function readTextIfExists(path: string): string | undefined {
  return unlessMissing(() => fs.readFileSync(path, 'utf8'));
}

// Given a string, Node would build this on each call.
const AS_TEXT = { encoding: 'utf8' } as const;

/** A file as text or, unless it is sure to be UTF-8, as bytes. Node reads text in one call, and bytes in four. */
export function readTextOrBytes(path: string): string | Buffer {
  const text = fs.readFileSync(path, AS_TEXT);
  return text.includes('\ufffd') ? fs.readFileSync(path) : text;
}

export function listDirIfExists(path: string): string[] {
  return unlessMissing(() => fs.readdirSync(path)) ?? [];
}

/** Whether `path` is `root` or lies below it, judging by names alone: resolve symlinks first if they matter. */
export function isInside(root: string, path: string): boolean {
  const [outer, inner] = [resolve(root), resolve(path)];
  return inner === outer || inner.startsWith(outer.endsWith(sep) ? outer : outer + sep);
}

/** An open file that has no name by the time anything, such as pillar, is written to it. */
export function anonymousFile(flags = 'wx+'): number {
  const folder = fs.mkdtempSync(join(tmpdir(), 'brine-'));
  const fd = fs.openSync(join(folder, 'file'), flags, 0o600);
  fs.rmSync(folder, { recursive: true });
  return fd;
}

/** Blocks until a socket has given so many bytes. Undefined if its other end closes first. */
export function readExactly(fd: number, size: number): Buffer | undefined {
  const bytes = Buffer.allocUnsafe(size);
  for (let done = 0; done < size; ) {
    try {
      const count = fs.readSync(fd, bytes, done, size - done, null);
      if (count === 0) return undefined;
      done += count;
    } catch (error) {
      if (errorCode(error) === 'ECONNRESET') return undefined;
      // SIGCHLD from a background program interrupts the wait.
      if (errorCode(error) !== 'EINTR') throw error;
    }
  }
  return bytes;
}
