import { hashFile, parseSaltUrl } from '@brine/fileserver';
import { CommandError, type Context } from '@brine/plugin';
import { str, truthy, type Value } from '@brine/values';
import { attempt } from '../errors.ts';
import { isFile } from '../paths.ts';
import { redactUrl } from './http.ts';
import { type SignatureCheck, verifySignature } from './signature.ts';
import {
  chooseSource,
  type Digest,
  downloadPath,
  type FetchOptions,
  fetchSource,
  isRemote,
  localPathOf,
  sourceText,
} from './source.ts';
import { type ListedNames, resolveSourceHash } from './source-hash.ts';

/** A state's `source` and the arguments that go with it. */
export interface SourceRequest extends Omit<FetchOptions, 'digest'>, Omit<ListedNames, 'source'> {
  /** A path or URL, or a list to fall back through. */
  readonly source: Value;
  readonly sourceHash?: Value;
  readonly skipVerify?: boolean;
  readonly signature?: SignatureCheck;
  readonly hashSignature?: SignatureCheck;
}

/** A source that has been chosen, but perhaps not fetched. */
export interface Source {
  readonly url: string;
  /** What the content must be, when that is known without fetching it. */
  readonly digest: Digest | undefined;
  /** A path for reading only, whose content has passed every check that was asked for. */
  fetch(): string;
}

/** The content is not what `source_hash` promised. */
export class HashMismatch extends CommandError {
  readonly digest: Digest;
  readonly actual: string;

  constructor(label: string, digest: Digest, actual: string) {
    super(`Specified ${digest.type} checksum for ${label} (${digest.sum}) does not match actual checksum (${actual})`);
    this.digest = digest;
    this.actual = actual;
  }
}

/** The source does not exist, or there is no way to verify it. */
export class UnusableSource extends CommandError {}

export class BadSignature extends CommandError {}

/** As `openSource`, for a caller that always needs the content. */
export function fetchVerified(context: Context, request: SourceRequest): string {
  return openSource(context, request).fetch();
}

/** Chooses a source and learns its digest. A download needs a hash, `skipVerify` or `useEtag`. */
export function openSource(context: Context, request: SourceRequest): Source {
  const chosen = chooseSource(context, request.source, request.sourceHash ?? null, request);
  const url = sourceText(chosen.source);
  const saltUrl = parseSaltUrl(url);
  if (saltUrl) {
    const file = context.files.describe(saltUrl.path, saltUrl.saltenv ?? request.saltenv);
    if (!file) throw new UnusableSource(`Source file ${url} not found in saltenv '${request.saltenv}'`);
    return { url, digest: { type: file.hashType, sum: file.hash }, fetch: () => fetchChecked(context, url, request) };
  }
  if (!isRemote(url) && !isFile(localPathOf(url))) {
    throw new UnusableSource(`Local file source ${localPathOf(url)} does not exist`);
  }
  const isHashed = truthy(chosen.sourceHash) && !request.skipVerify;
  if (isRemote(url) && !isHashed && !request.skipVerify && !request.useEtag) {
    const remedy = 'please set source_hash or set skip_verify to True';
    throw new UnusableSource(`Unable to verify upstream hash of source file ${redactUrl(url)}, ${remedy}`);
  }
  const digest = isHashed ? resolveSourceHash(context, str(chosen.sourceHash), { ...request, source: url }) : undefined;
  return { url, digest, fetch: () => fetchChecked(context, url, request, digest) };
}

function fetchChecked(context: Context, url: string, request: SourceRequest, digest?: Digest): string {
  const { saltenv, verifySsl, useEtag } = request;
  // With nothing to verify against, Salt never downloads a URL twice.
  const kept = isRemote(url) && request.skipVerify && !useEtag ? downloadPath(context.opts, url, saltenv) : undefined;
  const path =
    kept && isFile(kept)
      ? kept
      : attempt(`Failed to cache ${redactUrl(url)}`, () =>
          fetchSource(context, url, { saltenv, verifySsl, useEtag, digest }),
        );
  if (!path) throw new CommandError(`Source file '${redactUrl(url)}' not found`);
  const actual = digest && hashFile(path, digest.type);
  if (digest && actual !== digest.sum) throw new HashMismatch(redactUrl(url), digest, String(actual));
  const { signature } = request;
  if (signature) {
    attempt(
      "Failed checking new file's signature",
      () => verifySignature(context, path, signature, { saltenv, verifySsl }),
      BadSignature,
    );
  }
  return path;
}
