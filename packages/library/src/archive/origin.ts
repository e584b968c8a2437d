import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { cachePath, hashFile, parseSaltUrl } from '@brine/fileserver';
import { isInside, readTextIfExists, writeFileAtomic } from '@brine/host';
import { type StateContext, StateFailure } from '@brine/plugin';
import { str, textAt, truthy } from '@brine/values';
import { attempt } from '../file/errors.ts';
import { expandUser, isFile, realPath } from '../file/paths.ts';
import * as sources from '../file/source/index.ts';
import { signatureCheck, verifySignature } from '../file/source/signature.ts';
import type { ExtractedArgs } from './extracted-params.ts';

/** Where an archive comes from, and what is remembered of the last one that came from there. */
export class Origin {
  /** Its path or URL, without credentials. */
  readonly label: string;
  readonly isLocal: boolean;
  private readonly url: string;
  private readonly digest: sources.Digest | undefined;
  private readonly context: StateContext;
  private readonly args: ExtractedArgs;
  private readonly hashType: string;

  constructor(context: StateContext, args: ExtractedArgs) {
    const { saltenv } = context;
    const { source, sourceHash } = sources.chooseSource(context, args.source, args.source_hash, { saltenv });
    if (typeof source !== 'string' || !source) throw new StateFailure(`Invalid source "${str(args.source)}"`);
    this.isLocal = ['', 'file'].includes(sources.schemeOf(source));
    this.url = this.isLocal ? realPath(expandUser(sources.localPathOf(source))) : source;
    this.label = sources.redactUrl(this.url);
    if (this.isLocal && !isFile(this.url)) throw new StateFailure(`Source file '${this.url}' does not exist`);
    const hashSignature = signatureCheck(args.source_hash_sig, args);
    const listed = { saltenv, source: this.url, sourceHashName: args.source_hash_name, hashSignature };
    const isHashed = truthy(sourceHash) && !args.skip_verify;
    this.digest = isHashed ? sources.resolveSourceHash(context, str(sourceHash), listed) : undefined;
    this.context = context;
    this.args = args;
    this.hashType = textAt(context.opts, 'hash_type') ?? 'sha256';
  }

  /** The archive's path. A local one has yet to pass `verify`, which is worth its cost only before extracting. */
  fetch(): string {
    const { context, args, url } = this;
    const { saltenv } = context;
    const request = { saltenv, source: url, sourceHash: this.digest?.sum, skipVerify: args.skip_verify };
    const path = this.isLocal ? url : sources.fetchVerified(context, { ...request, useEtag: args.use_etag });
    if (parseSaltUrl(url)) this.verify(path);
    const signature = signatureCheck(args.signature, args);
    if (signature) {
      attempt("Failed verifying the source file's signature", () => verifySignature(context, path, signature, request));
    }
    return path;
  }

  verify(path: string): void {
    if (!this.digest || hashFile(path, this.digest.type) === this.digest.sum) return;
    throw new StateFailure(`${this.label} does not match the desired source_hash ${this.digest.sum}`);
  }

  /** Whether `source_hash` is that of the archive that was last extracted. */
  isAsRemembered(): boolean {
    return this.digest !== undefined && this.remembered(this.digest.type) === this.digest.sum;
  }

  hasChanged(path: string): boolean {
    const known = this.digest && this.args.source_hash_update ? this.remembered(this.hashType) : undefined;
    return known !== undefined && known !== hashFile(path, this.hashType);
  }

  /** Call this only once the archive is in place, or a failed run would hide the update from the next. */
  finish(path: string): void {
    const { args, context, digest } = this;
    if (digest && (args.source_hash_update || args.skip_files_list_verify)) {
      const lines = [...new Set([this.hashType, digest.type])].map((type) => `${type}:${hashFile(path, type)}\n`);
      mkdirSync(dirname(this.memoPath()), { recursive: true });
      writeFileAtomic(this.memoPath(), lines.join(''));
    }
    if (this.isLocal || (args.keep_source ?? args.keep ?? true)) return;
    if (sources.isRemote(this.url)) sources.forgetDownload(context.opts, this.url, context.saltenv);
    else rmSync(this.cachedPath(), { force: true });
  }

  private remembered(type: string): string | undefined {
    const lines = readTextIfExists(this.memoPath())?.split('\n');
    return lines?.find((line) => line.startsWith(`${type}:`))?.slice(type.length + 1);
  }

  private cachedPath(): string {
    const { opts, saltenv } = this.context;
    const url = parseSaltUrl(this.url);
    if (url) return cachePath(opts, `files/${url.saltenv ?? saltenv}`, url.path);
    return this.isLocal ? this.url : sources.downloadPath(opts, this.url, saltenv);
  }

  /** Salt's place and format, so that a minion can be swapped either way. */
  private memoPath(): string {
    const cache = str(this.context.opts.get('cachedir') ?? null);
    const path = this.cachedPath();
    return join(cache, 'archive_hash', isInside(cache, path) ? `${relative(cache, path)}.hash` : `local/${path}`);
  }
}
