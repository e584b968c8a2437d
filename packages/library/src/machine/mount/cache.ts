// The options that each path was last mounted with: only they can show that one has been dropped. The file is Salt's.
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readTextIfExists, writeFileAtomic } from '@brine/host';
import type { Context } from '@brine/plugin';
import { Dict, dict, dictAt, equals, type Fields, str } from '@brine/values';
import { dumpYaml, loadYaml } from '@brine/yaml';

const cachePath = ({ opts }: Context): string => join(str(opts.get('cachedir') ?? ''), 'mounts');

function readCache(context: Context): Dict {
  const cache = loadYaml(readTextIfExists(cachePath(context)) ?? '', cachePath(context));
  return (cache instanceof Dict && dictAt(cache, 'mounts')) || new Dict();
}

export function cachedMount(context: Context, path: string): Dict {
  return dictAt(readCache(context), path) ?? new Dict();
}

/** Undefined forgets the path. */
export function cacheMount(context: Context, path: string, fields: Fields | undefined): void {
  const mounts = readCache(context);
  if (equals(mounts.get(path) ?? null, fields ? dict(fields) : null)) return;
  if (fields) mounts.set(path, dict(fields));
  else mounts.delete(path);
  mkdirSync(dirname(cachePath(context)), { recursive: true });
  // Options may hold a password.
  writeFileAtomic(cachePath(context), dumpYaml(dict({ mounts })), { mode: 0o600 });
}
