import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { DecryptionError, NACL_KEY_BYTES, naclPublicKey } from '@brine/crypto';
import {
  type AnyFunction,
  type Args,
  CommandError,
  type Context,
  defineCallable,
  param,
  paramKind,
} from '@brine/plugin';
import { type Bytes, Dict, type Literal, str, toBytes } from '@brine/values';
import { type NaclSettings, naclDecrypt, naclEncrypt, parseNaclKey } from './nacl.ts';

type Caller = Pick<Context, 'opts' | 'warn'>;

const data = paramKind<string | Bytes, string>('text or bytes', (value) =>
  value instanceof Uint8Array
    ? value
    : value === null || value instanceof Dict || Array.isArray(value)
      ? undefined
      : str(value),
);

const KEY_PARAMS = {
  kwargs: param.ignoredKeywords(),
  box_type: param.text(null),
  sk: data(null),
  sk_file: param.text(null),
  pk: data(null),
  pk_file: param.text(null),
  key: data(null),
  keyfile: param.text(null),
};

/** `key` and `keyfile` are older names, from when every box was a secret box. */
function settingsOf({ key, keyfile, ...given }: Args<typeof KEY_PARAMS>, boxType?: string): NaclSettings {
  const box_type = boxType ?? (key || keyfile ? 'secretbox' : given.box_type);
  return { ...given, box_type, sk: key ?? given.sk, sk_file: keyfile ?? given.sk_file };
}

const decrypt: typeof naclDecrypt = (...given) => {
  try {
    return naclDecrypt(...given);
  } catch (error) {
    throw error instanceof DecryptionError ? new CommandError(error.message) : error;
  }
};

function cipher(name: string, doc: string, convert: typeof decrypt, boxType?: string): AnyFunction<Caller> {
  return defineCallable({
    name: `nacl.${name}`,
    doc,
    params: { data: data(), ...KEY_PARAMS },
    run: ({ opts }: Caller, args) => convert(opts, args.data, settingsOf(args, boxType)),
  });
}

function fileCipher(name: string, doc: string, convert: typeof decrypt): AnyFunction<Caller> {
  return defineCallable({
    name: `nacl.${name}`,
    doc: `${doc} With \`out\`, writes the result to that new file.`,
    params: { name: param.text(), out: param.text(null), ...KEY_PARAMS },
    run({ opts }: Caller, args) {
      const result = convert(opts, readFileSync(args.name), settingsOf(args));
      if (!args.out) return result;
      if (existsSync(args.out)) throw new CommandError(`file:${args.out} already exist.`);
      writeFileSync(args.out, result, { mode: 0o600, flag: 'wx' });
      return `Wrote: ${args.out}`;
    },
  });
}

const inBase64 = (key: Uint8Array): Buffer => Buffer.from(toBytes(key).toString('base64'));

const keygen = defineCallable({
  name: 'nacl.keygen',
  doc: 'Makes a key pair, and gives it or saves it in `sk_file` and `pk_file`. If only the secret key is there already, its public key is saved.',
  params: {
    sk_file: param.text(null),
    pk_file: param.text(null),
    kwargs: param.ignoredKeywords(),
    keyfile: param.text(null),
  },
  run(_caller: Caller, args): Literal {
    const secretFile = args.keyfile ?? args.sk_file;
    const fresh = randomBytes(NACL_KEY_BYTES);
    if (secretFile === null) {
      if (args.pk_file) throw new CommandError('pk_file needs sk_file');
      return { sk: inBase64(fresh), pk: inBase64(naclPublicKey(fresh)) };
    }
    const publicFile = args.pk_file ?? `${secretFile}.pub`;
    const isOld = existsSync(secretFile);
    if (isOld && existsSync(publicFile))
      throw new CommandError(`sk_file:${secretFile} and pk_file:${publicFile} already exist.`);
    if (!isOld) writeFileSync(secretFile, inBase64(fresh), { mode: 0o600, flag: 'wx' });
    writeFileSync(publicFile, inBase64(naclPublicKey(parseNaclKey(readFileSync(secretFile, 'utf8')))));
    return isOld ? `saved pk_file: ${publicFile}` : `saved sk_file:${secretFile}  pk_file: ${publicFile}`;
  },
});

/** They serve both as execution functions and as runners. */
export const naclFunctions: readonly AnyFunction<Caller>[] = [
  keygen,
  cipher(
    'enc',
    'Encrypts data into a box of `box_type`, in base64. Keys come from the arguments, or from the `nacl.config` option.',
    naclEncrypt,
  ),
  cipher('dec', 'Opens a box that `nacl.enc` made.', decrypt),
  cipher('sealedbox_encrypt', 'Encrypts data with the public key.', naclEncrypt, 'sealedbox'),
  cipher('sealedbox_decrypt', 'Opens a sealed box with the secret key.', decrypt, 'sealedbox'),
  cipher('secretbox_encrypt', 'Encrypts data with the secret key.', naclEncrypt, 'secretbox'),
  cipher('secretbox_decrypt', 'Opens a secret box with the secret key.', decrypt, 'secretbox'),
  fileCipher('enc_file', 'Encrypts a file of this host.', naclEncrypt),
  fileCipher('dec_file', 'Decrypts a file of this host.', decrypt),
];
