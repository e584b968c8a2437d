import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

/** Its message is plain words, and never holds any of the data. */
export class DecryptionError extends Error {}

const ARMOURED = /-----BEGIN PGP MESSAGE-----.*?-----END PGP MESSAGE-----/gs;
const TIMEOUT_MS = 60_000;
const MAX_PLAINTEXT_BYTES = 256 * 1024 * 1024;

/**
 * Replaces each armoured message in `data` by what `open` makes of it. As in Salt, the newlines at the end are then
 * dropped. Undefined if there is no message.
 */
export function replaceGpgMessages(data: Buffer, open: (message: string) => Buffer): Buffer | undefined {
  let found = false;
  const text = data.toString('latin1').replace(ARMOURED, (message) => {
    found = true;
    // A message on one line, as a command line or JSON holds it.
    return open(message.replaceAll('\\n', '\n')).toString('latin1');
  });
  return found ? Buffer.from(text.replace(/(?<!\n)\n+$/, ''), 'latin1') : undefined;
}

/** Decrypts with the system's gpg and the keys in `keydir`. */
export function decryptGpgMessage(message: string, keydir: string): Buffer {
  if (!existsSync(keydir)) throw failure('the folder of keys does not exist');
  const { error, status, stdout, stderr } = spawnSync(
    'gpg',
    ['--homedir', keydir, '--status-fd', '2', '--no-tty', '--batch', '--decrypt'],
    { input: Buffer.from(message, 'latin1'), timeout: TIMEOUT_MS, maxBuffer: MAX_PLAINTEXT_BYTES },
  );
  const code = (error as NodeJS.ErrnoException | undefined)?.code;
  if (code === 'ENOENT') throw failure('gpg is not installed');
  if (code === 'ETIMEDOUT') throw failure('gpg did not answer in time');
  const said = (word: string): boolean => stderr?.includes(`[GNUPG:] ${word}`);
  // gpg also exits non-zero when it merely lacks the key of a signer, or of another recipient.
  if (status === 0 || (said('DECRYPTION_OKAY') && !said('DECRYPTION_FAILED') && !said('BADSIG'))) return stdout;
  if (said('NO_SECKEY')) throw failure('gpg has no secret key for it');
  throw failure(said('KEY_CONSIDERED') ? 'its key is locked or it is damaged' : 'it is damaged');
}

function failure(reason: string): DecryptionError {
  return new DecryptionError(`Could not decrypt a PGP message, because ${reason}`);
}
