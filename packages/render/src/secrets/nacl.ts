import { join } from 'node:path';
import { closeSecretBox, NACL_KEY_BYTES, openSealedBox, openSecretBox, sealBox } from '@brine/crypto';
import { readTextIfExists } from '@brine/host';
import { CommandError, InvocationError } from '@brine/plugin';
import { type Bytes, Dict, dictAt, repr, textAt, toBytes } from '@brine/values';

/** Salt's names. Each one that is set wins over the `nacl.config` option. */
export type NaclSettings = Partial<Record<'box_type' | 'sk' | 'sk_file' | 'pk' | 'pk_file', string | Bytes | null>>;

/** Gives the box in base64. */
export function naclEncrypt(opts: Dict, data: string | Bytes, given: NaclSettings = {}): Buffer {
  const box = isSecretBox(opts, given)
    ? closeSecretBox(toBytes(data), findKey(opts, given, 'sk'))
    : sealBox(toBytes(data), findKey(opts, given, 'pk'));
  return Buffer.from(box.toString('base64'));
}

export function naclDecrypt(opts: Dict, encoded: string | Bytes, given: NaclSettings = {}): Buffer {
  const open = isSecretBox(opts, given) ? openSecretBox : openSealedBox;
  return open(Buffer.from(toBytes(encoded).toString(), 'base64'), findKey(opts, given, 'sk'));
}

export function parseNaclKey(encoded: string): Buffer {
  const key = Buffer.from(encoded, 'base64');
  if (key.length !== NACL_KEY_BYTES) throw new CommandError('The NaCl key is malformed: it must be 32 bytes in base64');
  return key;
}

function setting(opts: Dict, given: NaclSettings, name: keyof NaclSettings): string | undefined {
  const value = given[name] ?? textAt(dictAt(opts, 'nacl.config') ?? new Dict(), name);
  return value ? toBytes(value).toString() : undefined;
}

function isSecretBox(opts: Dict, given: NaclSettings): boolean {
  const type = setting(opts, given, 'box_type') ?? 'sealedbox';
  if (type === 'sealedbox' || type === 'secretbox') return type === 'secretbox';
  throw new InvocationError(`box_type must be sealedbox or secretbox, not ${repr(type)}`);
}

function findKey(opts: Dict, given: NaclSettings, kind: 'sk' | 'pk'): Buffer {
  const usual = join(textAt(opts, 'pki_dir') ?? '', 'master', kind === 'sk' ? 'nacl' : 'nacl.pub');
  const path = setting(opts, given, `${kind}_file`) ?? usual;
  const encoded = setting(opts, given, kind) ?? readTextIfExists(path);
  if (encoded === undefined) throw new CommandError(`No NaCl key is set, and its file does not exist: ${path}`);
  return parseNaclKey(encoded);
}
