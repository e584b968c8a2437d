import { lstatSync, writeFileSync } from 'node:fs';
import { readTextOrBytes, replaceFile, unlessMissing } from '@brine/host';
import { CommandError, type FileClient, type MasterChannel, type RemoteFile } from '@brine/plugin';
import {
  Dict,
  dict,
  type Fields,
  repr,
  sequenceItems,
  str,
  TextCache,
  textAt,
  toBytes,
  type Value,
} from '@brine/values';
import { cachePath, prepareCachePath } from './cache.ts';
import { hashFile, startHash } from './hashes.ts';
import { MANIFEST_COMMAND, Manifest, readManifest } from './manifest.ts';
import { confinedPath, toWirePath } from './url.ts';

/** Fetches from a master into `cachedir/files/ENV`. Listings are remembered for the client's life. */
export function remoteFileClient(channel: MasterChannel, opts: Dict): FileClient {
  return new RemoteClient(channel, opts);
}

const DOWNLOAD_ATTEMPTS = 3;

const MAX_KEPT_BYTES = 8 * 1024;
/** Small templates by their digest. A run may render one for hundreds of files. */
const texts = new TextCache<{ text?: string }>(10_000, Number.POSITIVE_INFINITY);

class HashMismatch extends Error {}

class RemoteClient implements FileClient {
  readonly revision: string | undefined;
  private readonly channel: MasterChannel;
  private readonly opts: Dict;
  private readonly listings = new Map<string, Value>();
  private manifest: Manifest | undefined;
  /** The cached copy that was last found to be right. */
  private verified: { readonly path: string; readonly file: RemoteFile } | undefined;

  constructor(channel: MasterChannel, opts: Dict) {
    this.channel = channel;
    this.opts = opts;
    this.revision = textAt(opts, 'file_revision');
  }

  pinned(offered: string | undefined): FileClient {
    if (this.revision !== undefined || offered === undefined) return this;
    return new RemoteClient(this.channel, this.opts.copy().set('file_revision', offered));
  }

  remembering(hasManifest: boolean): FileClient {
    const client = new RemoteClient(this.channel, this.opts);
    client.manifest = new Manifest({
      describe: (paths, saltenv) => client.describeMany(paths, saltenv),
      cacheFolder: (saltenv) =>
        hasManifest && confinedPath(saltenv) !== undefined ? cachePath(this.opts, 'files', saltenv) : undefined,
    });
    return client;
  }

  forget(): void {
    this.manifest?.forget();
  }

  fetch(path: string, saltenv: string): string | undefined {
    this.verified = undefined;
    for (let attempt = 0; attempt < DOWNLOAD_ATTEMPTS; attempt++) {
      const file = this.describe(path, saltenv);
      if (!file) return undefined;
      // The place in the cache comes from what was asked for, never from the master's answer.
      const cached = cachePath(this.opts, `files/${saltenv}`, path);
      const stats = unlessMissing(() => lstatSync(cached, { bigint: true, throwIfNoEntry: false }));
      if (stats?.isFile() && hashFile(cached, file.hashType, stats) === file.hash) {
        if (stats.size <= MAX_KEPT_BYTES) this.verified = { path: cached, file };
        return cached;
      }
      try {
        prepareCachePath(this.opts, `files/${saltenv}`, path);
        replaceFile(cached, (fd) => this.download(path, saltenv, file, fd), { mode: 0o600, durable: false });
        return cached;
      } catch (error) {
        if (!(error instanceof HashMismatch)) throw error;
        this.forget();
      }
    }
    throw new CommandError(
      `salt://${path} in saltenv ${repr(saltenv)} did not match its hash in ${DOWNLOAD_ATTEMPTS} downloads. ` +
        'Is it being written to on the master?',
    );
  }

  read(localPath: string): string | Buffer {
    if (this.verified?.path !== localPath) return readTextOrBytes(localPath);
    const { hashType, hash } = this.verified.file;
    const kept = texts.get(hash, () => ({}));
    if (kept.text !== undefined) return kept.text;
    const content = readTextOrBytes(localPath);
    // Another job may have replaced the copy since it was checked.
    if (typeof content === 'string' && startHash(hashType).update(content).digest('hex') === hash) kept.text = content;
    return content;
  }

  describe(path: string, saltenv: string): RemoteFile | undefined {
    if (confinedPath(path) === undefined) return undefined;
    return this.manifest ? this.manifest.describe(path, saltenv) : this.describeOne(path, saltenv);
  }

  listFiles(saltenv: string, prefix = ''): string[] {
    return this.paths('_file_list', { saltenv, prefix });
  }

  listDirs(saltenv: string, prefix = ''): string[] {
    return this.paths('_dir_list', { saltenv, prefix });
  }

  listEmptyDirs(saltenv: string, prefix = ''): string[] {
    return this.paths('_file_list_emptydirs', { saltenv, prefix });
  }

  listSymlinks(saltenv: string, prefix = ''): Map<string, string> {
    const links = this.listing('_symlink_list', { saltenv, prefix });
    if (!(links instanceof Dict)) throw badAnswer('_symlink_list');
    return new Map([...links].flatMap(([path, target]) => (isConfined(path) ? [[path, str(target)]] : [])));
  }

  environments(): string[] {
    return this.names('_file_envs', {}).map(str);
  }

  /** Only a master that has offered a revision is ever sent one. */
  private ask(command: string, load: Fields): Value {
    return this.channel.request(command, dict({ ...load, revision: this.revision }));
  }

  private describeOne(path: string, saltenv: string): RemoteFile | undefined {
    const command = '_file_hash_and_stat';
    const [digest, stats] = sequenceItems(this.ask(command, { path: toWirePath(path), saltenv })) ?? [];
    if (digest === '' || (digest instanceof Dict && digest.size === 0)) return undefined;
    const [hashType, hash] = digest instanceof Dict ? [textAt(digest, 'hash_type'), textAt(digest, 'hsum')] : [];
    if (hashType === undefined || hash === undefined) throw badAnswer(command);
    const mode = sequenceItems(stats)?.[0];
    return { hashType, hash, mode: typeof mode === 'number' ? mode & 0o7777 : undefined };
  }

  /** After a failover in the middle of a run, the master may be one that knows no manifest. */
  private describeMany(paths: readonly string[], saltenv: string): Map<string, RemoteFile | undefined> {
    const [first = ''] = paths;
    const files = readManifest(paths.length > 1 ? this.ask(MANIFEST_COMMAND, { paths, saltenv }) : null);
    return files.has(first) ? files : files.set(first, this.describeOne(first, saltenv));
  }

  private download(path: string, saltenv: string, expected: RemoteFile, fd: number): void {
    const hash = startHash(expected.hashType);
    for (let loc = 0; ; ) {
      const reply = this.ask('_serve_file', { path: toWirePath(path), saltenv, loc });
      const data = reply instanceof Dict ? reply.get('data') : undefined;
      // The wire does not tell bytes from text: a chunk that is valid UTF-8 arrives as a string.
      if (typeof data !== 'string' && !(data instanceof Uint8Array)) throw badAnswer('_serve_file');
      const chunk = toBytes(data);
      writeFileSync(fd, chunk);
      loc += chunk.length;
      // Stopping as soon as the digest is right saves the request that would only find the end.
      if (hash.update(chunk).copy().digest('hex') === expected.hash) return;
      if (chunk.length === 0) throw new HashMismatch();
    }
  }

  /** Callers join these to folders of their own, so a name that could lead elsewhere is dropped. */
  private paths(command: string, load: Fields): string[] {
    return this.names(command, load).filter(isConfined);
  }

  private names(command: string, load: Fields): readonly Value[] {
    const names = sequenceItems(this.listing(command, load));
    if (!names) throw badAnswer(command);
    return names;
  }

  private listing(command: string, load: Fields): Value {
    const key = command + JSON.stringify(load);
    const answer = this.listings.get(key) ?? this.ask(command, load);
    this.listings.set(key, answer);
    return answer;
  }
}

function isConfined(path: Value): path is string {
  return typeof path === 'string' && confinedPath(path) !== undefined;
}

function badAnswer(command: string): CommandError {
  return new CommandError(`The master could not answer ${command}; its log may say why`);
}
