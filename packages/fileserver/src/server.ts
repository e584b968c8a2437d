import { closeSync, constants, openSync, readSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import type { Logger } from '@brine/host';
import {
  Dict,
  dict,
  int,
  listAt,
  numberAt,
  numeric,
  repr,
  str,
  textAt,
  textsAt,
  truthy,
  type Value,
} from '@brine/values';
import { Backends, type FileView, type ServedFile } from './backends.ts';
import { hashFile, startHash } from './hashes.ts';
import { type Listing, linksWithPrefix, pathsWithPrefix } from './listing.ts';
import { MANIFEST_COMMAND, MAX_MANIFEST_PATHS } from './manifest.ts';
import type { FoundFile } from './roots.ts';
import { parseWirePath } from './url.ts';

/** The requests that `FileServer.handle` answers. */
export const FILE_COMMANDS: readonly string[] = [
  '_serve_file',
  '_file_find',
  '_file_hash',
  '_file_hash_and_stat',
  '_file_list',
  '_file_list_emptydirs',
  '_dir_list',
  '_symlink_list',
  '_file_envs',
  MANIFEST_COMMAND,
];

const DEFAULT_CHUNK_BYTES = 1024 * 1024;
/** Larger files are hashed only for a minion that is sure to need them. */
const MAX_GUESSED_BYTES = 256 * 1024;
/** A guess can be slow: gitfs may have to extract the file. */
const GUESSING_MS = 50;
const NOTHING: Listing = { files: [], dirs: [], emptyDirs: [], symlinks: new Map() };

/** Serves `file_roots` and gitfs to minions. A load is untrusted: a malformed one gets the answer for a missing file. */
export class FileServer {
  private readonly backends: Backends;
  private readonly chunkBytes: number;

  /** Throws if `hash_type`, an ignore rule or a gitfs remote is invalid. */
  constructor(opts: Dict, log?: Logger) {
    this.backends = new Backends(opts, 'file_roots', log, {
      allowed: textsAt(opts, 'fileserver_symlink_targets'),
      onRefusal: (link) =>
        log?.warning(
          `Not serving ${repr(link)}: a symlink leads out of file_roots. ` +
            'To allow it, add the folder that it leads to to fileserver_symlink_targets.',
        ),
    });
    this.chunkBytes = Math.max(1, numberAt(opts, 'file_buffer_size') ?? DEFAULT_CHUNK_BYTES);
    startHash(this.backends.hashType);
  }

  /** Names gitfs as it is now. A load with that `revision` is answered from it. Undefined without gitfs. */
  pin(): string | undefined {
    return this.backends.gitfs?.pin();
  }

  handle(command: string, load: Dict): Value {
    const prefix = textAt(load, 'prefix');
    switch (command) {
      case '_serve_file':
        return this.serveChunk(load);
      case '_file_find':
        return describe(this.find(load, 'base'));
      case '_file_hash':
        return this.hash(this.find(load));
      case '_file_hash_and_stat': {
        const file = this.find(load);
        return [this.hash(file), file ? statFields(file) : null];
      }
      case MANIFEST_COMMAND:
        return this.manifest(load);
      case '_file_list':
        return pathsWithPrefix(this.list(load).files, prefix);
      case '_file_list_emptydirs':
        return pathsWithPrefix(this.list(load).emptyDirs, prefix);
      case '_dir_list':
        return pathsWithPrefix(this.list(load).dirs, prefix);
      case '_symlink_list':
        return new Dict(linksWithPrefix(this.list(load).symlinks, prefix));
      case '_file_envs':
        return truthy(load.get('sources'))
          ? new Dict(this.view(load).backends.map((backend) => [backend.name, backend.environments()]))
          : this.view(load).environments();
      default:
        throw new Error(`${repr(command)} is not a file server command`);
    }
  }

  private view(load: Dict): FileView {
    return this.backends.view(textAt(load, 'revision'));
  }

  private find(load: Dict, defaultEnv?: string): ServedFile | undefined {
    const { path, saltenv = saltenvOf(load) ?? defaultEnv } = parseWirePath(textAt(load, 'path') ?? '');
    return saltenv === undefined ? undefined : this.view(load).find(path, saltenv);
  }

  private list(load: Dict): Listing {
    const saltenv = saltenvOf(load);
    return saltenv === undefined ? NOTHING : this.view(load).list(saltenv, textAt(load, 'prefix'));
  }

  private hash(file: FoundFile | undefined): Value {
    const { hashType } = this.backends;
    return file ? dict({ hash_type: hashType, hsum: hashFile(file.localPath, hashType) }) : '';
  }

  /** The minion needs the first path, and guesses at the others. A fault in one of those must not fail its request. */
  private manifest(load: Dict): Dict {
    const { hashType } = this.backends;
    const [view, saltenv, files] = [this.view(load), saltenvOf(load), new Dict()];
    const deadline = performance.now() + GUESSING_MS;
    for (const [index, path] of (listAt(load, 'paths') ?? []).slice(0, MAX_MANIFEST_PATHS).entries()) {
      if (index > 0 && performance.now() > deadline) break;
      if (typeof path !== 'string' || saltenv === undefined) continue;
      try {
        const file = view.find(path, saltenv);
        if (file && index > 0 && file.stats.size > MAX_GUESSED_BYTES) continue;
        files.set(
          path,
          file ? [hashFile(file.localPath, hashType, file.stats), Number(file.stats.mode) & 0o7777] : null,
        );
      } catch (error) {
        if (index === 0) throw error;
      }
    }
    return dict({ hash_type: hashType, files });
  }

  private serveChunk(load: Dict): Dict {
    const offset = load.get('loc');
    const file = this.find(load);
    if (!file || typeof offset !== 'number' || offset < 0) return dict({ data: '', dest: '' });
    const data = readChunk(file.localPath, offset, Math.min(this.chunkBytes, Number(file.stats.size) - offset));
    const level = load.get('gzip');
    if (typeof level !== 'number' || level < 1 || level > 9 || data.length === 0) {
      return dict({ data, dest: file.path });
    }
    return dict({ data: gzipSync(data, { level }), dest: file.path, gzip: level });
  }
}

/** YAML makes a number of an environment named `2024`. */
function saltenvOf(load: Dict): string | undefined {
  const saltenv = load.get('saltenv');
  return saltenv !== undefined && numeric(saltenv) !== undefined ? str(saltenv) : textAt(load, 'saltenv');
}

function readChunk(path: string, offset: number, length: number): Buffer {
  if (length <= 0) return Buffer.alloc(0);
  // Should a pipe take the file's place just now, opening it must not block the master.
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const buffer = Buffer.allocUnsafe(length);
    return buffer.subarray(0, readSync(fd, buffer, 0, length, offset));
  } finally {
    closeSync(fd);
  }
}

function describe(file: ServedFile | undefined): Dict {
  if (!file) return dict({ path: '', rel: '' });
  return dict({ path: file.localPath, rel: file.path, stat: statFields(file), back: file.backend });
}

/** In the order of Python's `os.stat`. */
function statFields({ stats }: FoundFile): Value[] {
  const seconds = [stats.atimeMs, stats.mtimeMs, stats.ctimeMs].map((milliseconds) => milliseconds / 1000n);
  return [stats.mode, stats.ino, stats.dev, stats.nlink, stats.uid, stats.gid, stats.size, ...seconds].map(int);
}
