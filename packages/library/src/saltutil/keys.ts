import { join } from 'node:path';
import { fingerprint } from '@brine/crypto';
import { readTextIfExists } from '@brine/host';
import { defineFunction, InvocationError, param } from '@brine/plugin';
import { textAt } from '@brine/values';

const HASH_TYPES = ['md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512'];

function fingerOf(name: string, file: string, doc: string) {
  return defineFunction({
    name,
    doc,
    params: { hash_type: param.text(null) },
    run({ opts }, { hash_type }) {
      if (hash_type !== null && !HASH_TYPES.includes(hash_type)) {
        throw new InvocationError(`hash_type must be one of ${HASH_TYPES.join(', ')}, not '${hash_type}'`);
      }
      const pem = readTextIfExists(join(textAt(opts, 'pki_dir') ?? '', file));
      return pem === undefined ? '' : fingerprint(pem, hash_type ?? textAt(opts, 'hash_type'));
    },
  });
}

export const keyFunctions = [
  fingerOf(
    'key.finger',
    'minion.pub',
    "Gives the fingerprint of this minion's key, to compare with `salt-key -f`. It is empty until the minion has started.",
  ),
  fingerOf(
    'key.finger_master',
    'minion_master.pub',
    "Gives the fingerprint of the master's key that this minion trusts. It is empty until the minion has signed in.",
  ),
];
