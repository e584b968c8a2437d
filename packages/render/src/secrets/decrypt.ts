import { errorMessage } from '@brine/host';
import { type Context, InvocationError } from '@brine/plugin';
import { type Bytes, mapTexts, SourceError, textOrBytes, textsAt, type Value } from '@brine/values';
import { overseerOf } from '../overseer.ts';
import { fileError, type Stage } from '../stage.ts';
import { decryptGpg } from './gpg.ts';
import { naclDecrypt } from './nacl.ts';

type Cipher = (context: Context, text: string | Bytes) => string | Bytes;

const CIPHERS = {
  gpg: decryptGpg,
  nacl({ opts }, text) {
    const box = typeof text === 'string' ? /^NACL\[(.*)\]\n?$/.exec(text)?.[1] : undefined;
    return box === undefined ? text : textOrBytes(naclDecrypt(opts, box));
  },
} satisfies Record<string, Cipher>;

export type CipherName = keyof typeof CIPHERS;

function decrypt(context: Context, cipher: CipherName, text: string | Bytes): string | Bytes {
  return overseerOf(context)?.conceal(text) ?? CIPHERS[cipher](context, text);
}

/** Decrypts every ciphertext within a value. Containers are changed in place. */
export function decryptValue(context: Context, cipher: CipherName, value: Value): Value {
  return mapTexts(value, (text) => decrypt(context, cipher, text));
}

/** As `decryptValue`, with a renderer that the user names and `decrypt_pillar_renderers` must allow. */
export function decryptPillarData(context: Context, renderer: string, value: Value): Value {
  const allowed = textsAt(context.opts, 'decrypt_pillar_renderers');
  if (allowed.length > 0 && !allowed.includes(renderer)) {
    throw new InvocationError(
      `'${renderer}' is not a valid decryption renderer. Valid choices are: ${allowed.join(', ')}`,
    );
  }
  if (!Object.hasOwn(CIPHERS, renderer))
    throw new InvocationError(`Decryption renderer '${renderer}' is not available`);
  return decryptValue(context, renderer as CipherName, value);
}

export function decryptingStage(cipher: CipherName): Stage {
  return ({ data, locate }, task) => ({
    locate,
    data: mapTexts(data, (text, container, key) => {
      try {
        return decrypt(task.context, cipher, text);
      } catch (error) {
        const position = container && locate?.(container, key ?? null);
        throw position ? new SourceError(errorMessage(error), position) : fileError(task, errorMessage(error));
      }
    }),
  });
}
