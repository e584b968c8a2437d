import { isUtf8 } from 'node:buffer';
import { closeSync, openSync, readdirSync, readFileSync, readSync, realpathSync, type Stats } from 'node:fs';
import { basename, join } from 'node:path';
import { statIfExists, UserError } from '@brine/host';
import { Dict } from '@brine/values';

const EXIT_NO_SOURCE = 42;

/** A file to send, or an empty directory to make. */
export interface Entry {
  readonly source: string;
  readonly destination: string;
  /** Undefined for a directory. */
  readonly mode: number | undefined;
}

function inspect(path: string): Stats {
  const stats = statIfExists(path);
  if (!stats) throw new UserError(`${path} does not exist`, EXIT_NO_SOURCE);
  if (!stats.isFile() && !stats.isDirectory()) throw new UserError(`${path} is neither a file nor a directory`);
  return stats;
}

/** The text of each file by its real path, as `cp.recv` takes it. */
export function readTexts(paths: readonly string[]): Dict {
  const texts = new Dict();
  for (const path of paths) {
    if (inspect(path).isDirectory()) throw new UserError(`${path} is a directory. Use --chunked to copy it.`);
    const content = readFileSync(path);
    if (!isUtf8(content)) throw new UserError(`${path} is not UTF-8 text. Use --chunked to copy it.`);
    texts.set(realpathSync(path), content.toString());
  }
  return texts;
}

/** Everything below the sources. Only a lone file takes the destination as its own name. */
export function listEntries(paths: readonly string[], destination: string): Entry[] {
  const isFolder = /[\\/]$/.test(destination);
  const lone = paths.length === 1 && !isFolder;
  return paths.flatMap((path) => {
    const takesName = inspect(path).isFile() && lone;
    const source = realpathSync(path);
    return walk(source, takesName ? destination : `${destination}${isFolder ? '' : '/'}${basename(source)}`);
  });
}

function walk(source: string, destination: string): Entry[] {
  const stats = inspect(source);
  if (stats.isFile()) return [{ source, destination, mode: stats.mode & 0o7777 }];
  const names = readdirSync(source).sort();
  if (names.length === 0) return [{ source, destination, mode: undefined }];
  return names.flatMap((name) => walk(join(source, name), `${destination}/${name}`));
}

/** A file in pieces. An empty file has one empty piece. */
export function* readChunks(path: string, size: number): Generator<Buffer> {
  const fd = openSync(path, 'r');
  try {
    for (let first = true; ; first = false) {
      const buffer = Buffer.allocUnsafe(size);
      const length = readSync(fd, buffer);
      if (length > 0 || first) yield buffer.subarray(0, length);
      if (length === 0) return;
    }
  } finally {
    closeSync(fd);
  }
}
