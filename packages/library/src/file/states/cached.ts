import { rmSync } from 'node:fs';
import { hashFile } from '@brine/fileserver';
import { type Context, defineState, failed, type Outcome, param, succeeded } from '@brine/plugin';
import { str, textAt, truthy } from '@brine/values';
import { hasDigest } from '../content.ts';
import { guarded } from '../define.ts';
import { attempt } from '../errors.ts';
import { exists, expandUser, realPath } from '../paths.ts';
import {
  type Digest,
  fetchSource,
  isRemote,
  localPathOf,
  redactUrl,
  resolveSourceHash,
  schemeOf,
} from '../source/index.ts';
import { sigBackendParam, signatureCheck, signerParams } from '../source/signature.ts';

const isLocal = (source: string): boolean => ['', 'file'].includes(schemeOf(source));
const realPathOf = (source: string): string => realPath(expandUser(localPathOf(source)));

function cachedCopy(context: Context, source: string, saltenv: string): string {
  return str(context.call('cp.is_cached', [source, saltenv]));
}

function mismatch(actual: string, digest: Digest): string {
  return `but the hash (${actual}) does not match the specified hash (${digest.sum})`;
}

function checkLocal(path: string, digest: Digest | undefined): Outcome {
  if (!exists(path)) return failed(`File ${path} is not present on the minion`);
  const present = `File ${path} is present on the minion`;
  if (!digest) return succeeded(present);
  const actual = hashFile(path, digest.type);
  return actual === digest.sum
    ? succeeded(`${present} and has hash ${actual}`)
    : failed(`${present}, ${mismatch(actual, digest)}`);
}

export const cached = defineState({
  name: 'file.cached',
  doc: "Keeps a copy of a URL in the minion's cache, and checks its hash.",
  params: {
    name: param.text(),
    source_hash: param.value(''),
    source_hash_name: param.text(null),
    skip_verify: param.flag(false),
    saltenv: param.text('base'),
    use_etag: param.flag(false),
    source_hash_sig: param.value(null),
    ...signerParams,
    sig_backend: sigBackendParam,
  },
  resultOrder: ['changes', 'comment', 'name', 'result'],
  plan: (context, args) =>
    guarded(() => {
      const { name, saltenv, use_etag: useEtag } = args;
      const shown = redactUrl(name);
      if (isRemote(name) && !truthy(args.source_hash) && !args.skip_verify && !useEtag) {
        return failed(
          `Unable to verify upstream hash of source file ${shown}, please set source_hash or set skip_verify or use_etag to True`,
        );
      }
      const lookup = {
        saltenv,
        source: name,
        sourceHashName: args.source_hash_name,
        hashSignature: signatureCheck(args.source_hash_sig, args),
      };
      const digest =
        truthy(args.source_hash) && !args.skip_verify
          ? resolveSourceHash(context, str(args.source_hash), lookup)
          : undefined;
      if (isLocal(name)) return checkLocal(realPathOf(name), digest);
      const copy = cachedCopy(context, name, saltenv);
      const verified = (path: string): string => `File is already cached to ${path} with hash ${digest?.sum}`;
      if (copy && digest && hasDigest(copy, digest))
        return succeeded(context.test ? `File already cached: ${shown}` : verified(copy));
      const reason = !copy ? '' : digest ? "Hashes don't match.\n" : 'No hash found. ';
      const apply = (): Outcome => {
        const type = digest?.type ?? textAt(context.opts, 'hash_type') ?? 'sha256';
        const old = copy ? hashFile(copy, type) : null;
        const path = isRemote(name)
          ? fetchSource(context, name, { saltenv, digest, useEtag })
          : context.call('cp.cache_file', [name, saltenv]);
        if (typeof path !== 'string' || !path)
          return failed(`Failed to cache ${shown}, check minion log for more information`);
        const actual = hashFile(path, type);
        const changes = actual === old ? {} : { hash: { old, new: actual } };
        if (digest && actual !== digest.sum)
          return failed(`File is cached to ${path}, ${mismatch(actual, digest)}`, changes);
        return succeeded(digest ? verified(path) : `File is cached to ${path}`, changes);
      };
      return {
        comment: `${reason}File will be cached: ${shown}`,
        foresee: () => ({ isRoutine: Boolean(copy) && !digest }),
        apply,
      };
    }),
});

export const notCached = defineState({
  name: 'file.not_cached',
  doc: "Removes the copy of a URL from the minion's cache.",
  params: { name: param.text(), saltenv: param.text('base') },
  resultOrder: ['changes', 'comment', 'name', 'result'],
  plan(context, { name, saltenv }) {
    if (isLocal(name)) return succeeded(`File ${realPathOf(name)} is a local path, no action taken`);
    const copy = cachedCopy(context, name, saltenv);
    if (!copy) return succeeded(`${redactUrl(name)} is not cached`);
    const changes = { deleted: true };
    return guarded(() => ({
      comment: `${copy} would be deleted`,
      changes,
      apply() {
        attempt(`Failed to delete ${copy}`, () => rmSync(copy));
        return succeeded(`${copy} was deleted`, changes);
      },
    }));
  },
});
