import { mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { listDirIfExists, statIfExists, writeFileAtomic } from '@brine/host';
import { type FileClient, InvocationError } from '@brine/plugin';
import { Dict, str, textAt, textsAt, truthy, type Value } from '@brine/values';

export interface SyncRequest {
  readonly saltenvs: readonly string[];
  /** Names by kind, or names with commas between. Null stands for the option of that name. */
  readonly extmod_whitelist: Value;
  readonly extmod_blacklist: Value;
}

export interface Synced {
  /** The files that are new or different, as `KIND.NAME`. */
  readonly copied: string[];
  /** Whether any was copied or removed. */
  readonly changed: boolean;
}

/** Makes `extension_modules/KIND` hold what `salt://_KIND` does. A later environment wins. */
export function syncExtensions(
  files: FileClient,
  opts: Dict,
  kinds: readonly string[],
  request: SyncRequest,
): Synced[] {
  // Every highstate comes here, so all kinds share one listing of each side.
  const listings = request.saltenvs.map((saltenv) => [saltenv, files.listFiles(saltenv, '_')] as const);
  const root = textAt(opts, 'extension_modules') ?? '';
  const present = listDirIfExists(root);
  return kinds.map((kind) => {
    const isWanted = filterFor(kind, request, opts);
    const wanted = new Map<string, string>();
    for (const [saltenv, paths] of listings) {
      for (const path of paths.filter((each) => each.startsWith(`_${kind}/`) && ENDING.test(each))) {
        const name = path.slice(kind.length + 2);
        if (isWanted(dotted(name))) wanted.set(name, saltenv);
      }
    }
    const folder = join(root, kind);
    const copied = [...wanted]
      .filter(([name, saltenv]) => copy(files.fetch(`_${kind}/${name}`, saltenv), join(folder, name)))
      .map(([name]) => `${kind}.${dotted(name)}`);
    const cleans = opts.get('clean_dynamic_modules') !== false && present.includes(kind);
    return { copied, changed: (cleans && removeOthers(folder, '', wanted)) || copied.length > 0 };
  });
}

const ENDING = /\.(?:pyx?|so|zip|c?js)$/;

function dotted(name: string): string {
  return name.replace(ENDING, '').replaceAll('/', '.');
}

function filterFor(kind: string, request: SyncRequest, opts: Dict): (name: string) => boolean {
  const [allowed, refused] = (['extmod_whitelist', 'extmod_blacklist'] as const).map((key) => {
    const given = request[key] ?? opts.get(key) ?? null;
    if (typeof given === 'string') return given.split(',');
    if (given instanceof Dict) return given.has(kind) ? textsAt(given, kind) : undefined;
    if (truthy(given)) throw new InvocationError(`${key} must be a string or dictionary: ${str(given)}`);
    return undefined;
  });
  return (name) => (allowed?.includes(name) ?? true) && !refused?.includes(name);
}

function copy(source: string | undefined, target: string): boolean {
  if (source === undefined) return false;
  const content = readFileSync(source);
  if (statIfExists(target)?.isFile() && content.equals(readFileSync(target))) return false;
  mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
  writeFileAtomic(target, content, { mode: 0o600 });
  return true;
}

function removeOthers(folder: string, prefix: string, wanted: ReadonlyMap<string, string>): boolean {
  let removed = false;
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const [path, name] = [join(folder, entry.name), prefix + entry.name];
    if (entry.isDirectory()) removed = removeOthers(path, `${name}/`, wanted) || removed;
    else if (!wanted.has(name)) {
      rmSync(path, { force: true });
      removed = true;
    }
  }
  if (listDirIfExists(folder).length === 0 && statIfExists(folder) && prefix !== '') rmdirSync(folder);
  return removed;
}
