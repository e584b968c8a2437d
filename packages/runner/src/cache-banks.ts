import { mkdirSync, readFileSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { listDirIfExists, lstatIfExists, unlessMissing, writeFileAtomic } from '@brine/host';
import { InvocationError, param } from '@brine/plugin';
import { compareText, Dict, pack, textAt, unpack } from '@brine/values';
import { defineRunner, type RunnerContext } from './context.ts';
import { confined } from './wheel/paths.ts';

// Users' own data, in Salt's layout: a bank is a folder of the cache, and a key is a msgpack file in it.

const RESERVED =
  'tokens keys master_keys denied_keys minions minions_pre minions_rejected minions_denied mine grains pillar'.split(
    ' ',
  );

const [bank, key, cachedir] = [param.text(), param.text(), param.text(null)];

function bankPath({ opts }: RunnerContext, args: { bank: string; cachedir: string | null }): string {
  const root = textAt(opts, 'cachedir') ?? '';
  const base = confined(root, args.cachedir ?? '.');
  if (!base) throw new InvocationError(`cachedir '${args.cachedir}' is outside the configured cache root`);
  const path = confined(base, args.bank.replace(/^\/+/, ''));
  if (!path || path === base)
    throw new InvocationError(`Invalid cache bank '${args.bank}': path traversal is not allowed`);
  if (RESERVED.includes(relative(root, path).split('/')[0]?.toLowerCase() ?? '')) {
    throw new InvocationError(
      `Invalid cache bank '${args.bank}': this bank is reserved and not accessible via the cache runner`,
    );
  }
  return path;
}

function keyPath(folder: string, name: string): string {
  const path = confined(folder, `${name}.p`);
  if (!path) throw new InvocationError(`Invalid cache key '${name}': path traversal is not allowed`);
  return path;
}

/** The cache holds other things than banks, so only keys are removed, and the folders that this empties. */
function removeKeys(folder: string): void {
  for (const name of listDirIfExists(folder)) {
    const path = join(folder, name);
    if (lstatIfExists(path)?.isDirectory()) removeKeys(path);
    else if (name.endsWith('.p')) rmSync(path, { force: true });
  }
  if (listDirIfExists(folder).length === 0) rmdirSync(folder);
}

const store = defineRunner({
  name: 'cache.store',
  doc: "Stores data under a key, in a bank of the master's cache.",
  params: { bank, key, data: param.value(), cachedir },
  run(context, args) {
    const path = keyPath(bankPath(context, args), args.key);
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileAtomic(path, pack(args.data), { mode: 0o600 });
    return null;
  },
});

const fetch = defineRunner({
  name: 'cache.fetch',
  doc: 'Gives the data stored under a key, or an empty dictionary.',
  params: { bank, key, cachedir },
  run(context, args) {
    const bytes = unlessMissing(() => readFileSync(keyPath(bankPath(context, args), args.key)));
    return bytes ? unpack(bytes) : new Dict();
  },
});

const list = defineRunner({
  name: 'cache.list',
  doc: 'Lists the keys of a bank, and the banks within it.',
  params: { bank, cachedir },
  run: (context, args) =>
    listDirIfExists(bankPath(context, args))
      .map((name) => name.replace(/\.p$/, ''))
      .sort(compareText),
});

const flush = defineRunner({
  name: 'cache.flush',
  doc: 'Removes a key, or a whole bank. False if there was none.',
  params: { bank, key: param.text(null), cachedir },
  run(context, args) {
    const folder = bankPath(context, args);
    const path = args.key === null ? folder : keyPath(folder, args.key);
    const stats = lstatIfExists(path);
    if (!stats || stats.isDirectory() !== (args.key === null)) return false;
    if (stats.isDirectory()) removeKeys(path);
    else rmSync(path);
    return true;
  },
});

export const bankRunners = [store, fetch, list, flush];
