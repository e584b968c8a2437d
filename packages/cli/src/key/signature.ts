import { writeKeySignature } from '@brine/store';
import { type Dict, textAt, truthy } from '@brine/values';
import { lenientExit, notice, printError } from '../command/index.ts';
import { accountToBecome, become } from '../daemon/account.ts';

/** `salt-key --gen-signature`. */
export function generateSignature(opts: Dict): number {
  const account = accountToBecome(opts);
  if (account) become(opts, account);
  const [priv, pub, folder] = ['priv', 'pub', 'signature_path'].map((name) => textAt(opts, name));
  const { path, isWritten } = writeKeySignature(opts, {
    priv,
    pub,
    folder,
    autoCreate: truthy(opts.get('auto_create')),
  });
  if (!isWritten) printError(`${path} already exists. Remove it to sign again.`);
  else if (!truthy(opts.get('quiet'))) notice(`Wrote the signature to ${path}`, opts);
  return isWritten ? 0 : lenientExit(opts);
}
