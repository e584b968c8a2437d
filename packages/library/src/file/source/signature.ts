import { runProgram, which } from '@brine/host';
import { type Args, CommandError, type Context, param } from '@brine/plugin';
import { truthy, type Value } from '@brine/values';
import { redactUrl } from './http.ts';
import { type FetchOptions, fetchSource, sourceText } from './source.ts';

export const signerParams = {
  signed_by_any: param.texts(null),
  signed_by_all: param.texts(null),
  keyring: param.text(null),
  gnupghome: param.text(null),
};

export const sigBackendParam = param.unsupported('gpg', 'only GnuPG signatures can be checked');

export interface SignatureCheck extends Args<typeof signerParams> {
  /** The source of a detached signature; undefined when the file holds its own. */
  readonly detached: string | undefined;
}

/** Reads a `signature` or `source_hash_sig` argument: a source, or True for a signature within the file. */
export function signatureCheck(signature: Value, signers: Args<typeof signerParams>): SignatureCheck | undefined {
  return truthy(signature)
    ? { ...signers, detached: signature === true ? undefined : sourceText(signature) }
    : undefined;
}

/**
 * Throws unless the file has a good signature from the required keys. For a file that holds its own signature, gives
 * the signed text, since anything around it is not to be trusted.
 */
export function verifySignature(
  context: Context,
  path: string,
  check: SignatureCheck,
  options: FetchOptions,
): string | undefined {
  const gpg = which('gpg');
  if (!gpg) throw new CommandError('Signature verification requires gpg, which is not installed');
  const detached = check.detached && fetchSource(context, check.detached, options);
  if (check.detached && !detached)
    throw new CommandError(`Detached signature file ${redactUrl(check.detached)} not found`);
  const { stdout, stderr } = runProgram(gpg, [
    // `--batch` would stop at the first signature that cannot be checked.
    ...['--no-tty', '--no-auto-key-retrieve', '--no-autostart', '--status-fd=2', '--logger-file=/dev/null'],
    ...(check.gnupghome ? ['--homedir', check.gnupghome] : []),
    ...(check.keyring ? ['--no-default-keyring', '--keyring', check.keyring] : []),
    ...(detached ? ['--verify', '--', detached, path] : ['--output=-', '--verify', '--', path]),
  ]);
  const problem = signerProblem(goodSigners(stderr), check);
  if (problem) throw new CommandError(`The file's signature could not be verified: ${problem}`);
  return detached ? undefined : stdout;
}

/** The primary fingerprints of the keys that made good signatures. Expired and revoked keys get no GOODSIG. */
function goodSigners(status: string): string[] {
  return status.split(/^\[GNUPG:\] NEWSIG.*$/m).flatMap((report) => {
    const fingerprint = /^\[GNUPG:\] VALIDSIG .* (\w+)$/m.exec(report)?.[1];
    return fingerprint && /^\[GNUPG:\] GOODSIG /m.test(report) ? [fingerprint] : [];
  });
}

function signerProblem(signers: string[], { signed_by_any, signed_by_all }: SignatureCheck): string | undefined {
  if (signed_by_any?.length && !signed_by_any.some((key) => signers.includes(key))) {
    return 'None of the public keys listed in signed_by_any provided a valid signature';
  }
  const absent = signed_by_all?.find((key) => !signers.includes(key));
  if (absent !== undefined)
    return `Public key ${absent} has not provided a valid signature, but was listed in signed_by_all`;
  return signers.length > 0 ? undefined : 'The signature could not be verified.';
}
