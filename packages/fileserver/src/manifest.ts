import { readdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { unlessUnreachable } from '@brine/host';
import type { RemoteFile } from '@brine/plugin';
import { Dict, dictAt, sequenceItems, textAt, type Value } from '@brine/values';

export const MANIFEST_COMMAND = 'brine_file_manifest';

/** The most paths in one request. */
export const MAX_MANIFEST_PATHS = 256;

/** How long a run may miss a change that it had no part in. */
const LIFETIME_MS = 1000;
/** Guesses for each answer that was of use since the last request. It bounds the master's wasted work. */
const GUESSES_PER_USE = 4;

export interface ManifestSource {
  /** The master's word on the first path, and on any of the others. Undefined stands for a missing file. */
  describe(paths: readonly string[], saltenv: string): Map<string, RemoteFile | undefined>;
  /** Where earlier runs left their copies of an environment's files; undefined if the master takes one path at a time. */
  cacheFolder(saltenv: string): string | undefined;
}

/** Reads the answer to `MANIFEST_COMMAND`, leaving out whatever is malformed. */
export function readManifest(answer: Value): Map<string, RemoteFile | undefined> {
  const files = new Map<string, RemoteFile | undefined>();
  const hashType = answer instanceof Dict ? textAt(answer, 'hash_type') : undefined;
  if (hashType === undefined) return files;
  for (const [path, entry] of dictAt(answer as Dict, 'files') ?? []) {
    if (typeof path !== 'string') continue;
    const [hash, mode] = sequenceItems(entry) ?? [];
    if (entry === null) files.set(path, undefined);
    else if (typeof hash === 'string' && typeof mode === 'number') files.set(path, { hashType, hash, mode });
  }
  return files;
}

interface Known {
  readonly files: Map<string, RemoteFile | undefined>;
  /** The guesses that nothing has asked for yet. */
  readonly unused: Set<string>;
  /** Folders of the cache whose files have all been asked about. */
  readonly spent: Set<string>;
}

/**
 * What the master has just said of its files, during a state run. A question about one file takes along those near it
 * in the minion's cache, which an earlier run needed and this one probably will.
 */
export class Manifest {
  private readonly source: ManifestSource;
  private readonly environments = new Map<string, Known>();
  private expiry = 0;
  /** Answers put to use since the last request. The first request is a full one. */
  private used = MAX_MANIFEST_PATHS;

  constructor(source: ManifestSource) {
    this.source = source;
  }

  describe(path: string, saltenv: string): RemoteFile | undefined {
    const known = this.knownOf(saltenv);
    if (known.unused.delete(path)) this.used++;
    else if (!known.files.has(path)) {
      const paths = this.batchFor(path, saltenv, known);
      for (const [each, file] of this.source.describe(paths, saltenv)) {
        known.files.set(each, file);
        if (each !== path) known.unused.add(each);
      }
      this.used = 1;
    }
    return known.files.get(path);
  }

  /** Batches start small again, or a run that changes everything would ask for a full one for each state. */
  forget(): void {
    if (this.environments.size === 0) return;
    this.environments.clear();
    this.used = 0;
  }

  private knownOf(saltenv: string): Known {
    const now = performance.now();
    if (now > this.expiry) this.environments.clear();
    if (this.environments.size === 0) this.expiry = now + LIFETIME_MS;
    const known = this.environments.get(saltenv) ?? { files: new Map(), unused: new Set(), spent: new Set() };
    this.environments.set(saltenv, known);
    return known;
  }

  private batchFor(path: string, saltenv: string, { files, spent }: Known): string[] {
    const batch = new Set([path]);
    const size = Math.min(this.used * GUESSES_PER_USE, MAX_MANIFEST_PATHS);
    const top = size > 1 ? this.source.cacheFolder(saltenv) : undefined;
    if (top === undefined) return [path];
    const add = (other: string): boolean => batch.size < size && (files.has(other) || !!batch.add(other));
    // `a.sls` is looked for before `a/init.sls`.
    const addFile = (file: string): boolean => add(file) && add(file.replace(/\/init\.sls$/, '.sls'));
    // Numbered files and formulas tend to be used in order, so those from `start` on come first.
    const addFolder = (folder: string, start = ''): boolean => {
      if (spent.has(folder)) return true;
      const prefix = folder === '.' ? '' : `${folder}/`;
      const entries = unlessUnreachable(() => readdirSync(join(top, folder), { withFileTypes: true })) ?? [];
      const split = Math.max(
        0,
        entries.findIndex(({ name }) => prefix + name === start),
      );
      const fits = [...entries.slice(split), ...entries.slice(0, split)].every((entry) =>
        entry.isDirectory() ? addFolder(prefix + entry.name) : addFile(prefix + entry.name),
      );
      if (fits) spent.add(folder);
      return fits;
    };
    let folder = path.endsWith('.sls') ? path.slice(0, -'.sls'.length) || '.' : posix.dirname(path);
    for (let start = path; addFolder(folder, start) && folder !== '.'; folder = posix.dirname(folder)) start = folder;
    return [...batch];
  }
}
