import { readFileSync } from 'node:fs';
import { CommandError, type Context } from '@brine/plugin';
import { baseName, isAbsolute } from '../paths.ts';
import { redactUrl } from './http.ts';
import { type SignatureCheck, verifySignature } from './signature.ts';
import { type Digest, type FetchOptions, fetchSource, REMOTE_SCHEMES, schemeOf } from './source.ts';

/** Hash types by the length of their hex form. */
export const HASH_TYPES: ReadonlyMap<number, string> = new Map([
  [32, 'md5'],
  [40, 'sha1'],
  [56, 'sha224'],
  [64, 'sha256'],
  [96, 'sha384'],
  [128, 'sha512'],
]);

export function describeHashTypes(): string {
  return [...HASH_TYPES].map(([length, type]) => `${type} (${length})`).join(', ');
}

/** The names by which a file of hashes may list the wanted file, in order of preference. */
export interface ListedNames {
  readonly sourceHashName?: string | null;
  readonly destination?: string;
  readonly source?: string;
}

const HASH_FILE_SCHEMES = ['salt', 'file', ...REMOTE_SCHEMES];

/** Reads a `source_hash`: a bare hash, `type=hash`, or the path or URL of a file of hashes, which may be signed. */
export function resolveSourceHash(
  context: Context,
  sourceHash: string,
  options: ListedNames & FetchOptions & { readonly hashSignature?: SignatureCheck },
): Digest {
  if (!isAbsolute(sourceHash) && !HASH_FILE_SCHEMES.includes(schemeOf(sourceHash))) {
    if (options.hashSignature) throw new CommandError("'source_hash_sig' needs a source_hash that names a file");
    return parseHash(sourceHash);
  }
  const fetching = { saltenv: options.saltenv, verifySsl: options.verifySsl };
  const list = fetchSource(context, sourceHash, fetching);
  if (!list) throw new CommandError(`Source hash file ${redactUrl(sourceHash)} not found`);
  const signed = options.hashSignature && verifySignature(context, list, options.hashSignature, fetching);
  const digest = findHash(signed ?? readFileSync(list, 'utf8'), options);
  if (!digest) throw invalidFormat(sourceHash);
  return { type: digest.type, sum: digest.sum.toLowerCase() };
}

function parseHash(text: string): Digest {
  const [, named, sum = ''] = /^(?:\s*([^=:]*?)\s*=\s*)?([\da-f]+)\s*$/i.exec(text) ?? [];
  const type = HASH_TYPES.get(sum.length);
  const remedy = `Either remove the hash type and simply use '${sum}' as the source_hash, or change the hash type to`;
  const supported = [...HASH_TYPES.values()].reverse();
  if (named !== undefined && !supported.includes(named)) {
    const types = `Supported hash types are: ${supported.join(', ')}`;
    throw new CommandError(`Invalid hash type '${named}'. ${types}. ${remedy} a supported type.`);
  }
  if (!type) throw invalidFormat(text);
  if (named !== undefined && named !== type) {
    throw new CommandError(`Invalid length (${sum.length}) for hash type '${named}'. ${remedy} '${type}'`);
  }
  return { type, sum: sum.toLowerCase() };
}

function invalidFormat(sourceHash: string): CommandError {
  return new CommandError(
    `Source hash ${redactUrl(sourceHash)} format is invalid. The supported formats are: 1) a hash, 2) an expression ` +
      'in the format <hash_type>=<hash>, or 3) either a path to a local file containing hashes, or a URI of a remote ' +
      `hash file. Supported protocols for remote hash files are: ${HASH_FILE_SCHEMES.join(', ')}. The hash may also ` +
      `not be of a valid length, the following are supported hash types and lengths: ${describeHashTypes()}.`,
  );
}

/** The hash on the first line that names the file, or else the first hash of all. */
export function findHash(list: string, names: ListedNames, onlyType?: string): Digest | undefined {
  const entries = list.split(/\r\n?|\n/).flatMap((line) => {
    const found = Array.from(line.matchAll(/(?<![a-z\d])[a-f\d]{32,128}(?![a-z\d])/gi), ([sum]) => {
      const type = HASH_TYPES.get(sum.length);
      return type && type === (onlyType ?? type) ? [{ line: line.trim(), digest: { type, sum } }] : [];
    });
    return found.flat().slice(0, 1);
  });
  const listing = (name: string | null | undefined, tail: string, separators: RegExp) =>
    name &&
    entries.find(({ line }) => {
      if (line.includes(`(${tail}) = `)) return true;
      if (line.endsWith(tail)) return separators.test(line.charAt(line.length - tail.length - 1));
      return line.startsWith(name) && /\s/.test(line.charAt(name.length));
    });
  const { sourceHashName, destination = '', source = '' } = names;
  const entry =
    listing(sourceHashName, sourceHashName ?? '', /[\s*]/) ||
    listing(destination, baseName(destination), /[\s\\/*]/) ||
    listing(source, baseName(source.replace(/[?#].*/s, '')), /[\s\\/*]/) ||
    entries[0];
  return entry?.digest;
}
