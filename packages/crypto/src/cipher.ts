import { createCipheriv, createDecipheriv, createHash, createHmac, randomBytes, timingSafeEqual } from 'node:crypto';

const AES_KEY_BYTES = 24;
const MAC_BYTES = 32;
const BLOCK_BYTES = 16;

/** Salt's symmetric cipher: AES-192-CBC, then HMAC-SHA256 over the IV and the ciphertext. */
export class Cipher {
  /** Both keys in base64, as they travel at sign-in. */
  readonly keyText: string;
  private readonly aesKey: Buffer;
  private readonly macKey: Buffer;

  constructor(keyText = generateSecret()) {
    const key = Buffer.from(keyText, 'base64');
    if (key.length !== AES_KEY_BYTES + MAC_BYTES) throw new Error('A session key must be 56 bytes in base64');
    this.keyText = keyText;
    this.aesKey = key.subarray(0, AES_KEY_BYTES);
    this.macKey = key.subarray(AES_KEY_BYTES);
  }

  /** Encrypts the parts as one message. */
  encrypt(...parts: Uint8Array[]): Buffer {
    const iv = randomBytes(BLOCK_BYTES);
    const aes = createCipheriv('aes-192-cbc', this.aesKey, iv);
    const blocks = [iv, ...parts.map((part) => aes.update(part)), aes.final()];
    const mac = createHmac('sha256', this.macKey);
    for (const block of blocks) mac.update(block);
    return Buffer.concat([...blocks, mac.digest()]);
  }

  /** Undefined unless the message was made with this key. The MAC is checked before anything is decrypted. */
  decrypt(message: Uint8Array): Buffer | undefined {
    const macStart = message.length - MAC_BYTES;
    if (macStart < 2 * BLOCK_BYTES || macStart % BLOCK_BYTES !== 0) return undefined;
    const mac = createHmac('sha256', this.macKey).update(message.subarray(0, macStart)).digest();
    if (!timingSafeEqual(mac, message.subarray(macStart))) return undefined;
    const aes = createDecipheriv('aes-192-cbc', this.aesKey, message.subarray(0, BLOCK_BYTES)).setAutoPadding(false);
    const padded = aes.update(message.subarray(BLOCK_BYTES, macStart));
    const padding = padded.at(-1) as number;
    return padding >= 1 && padding <= BLOCK_BYTES ? padded.subarray(0, -padding) : undefined;
  }
}

/** A fresh secret in the form of Salt's session and root keys. */
export function generateSecret(): string {
  return randomBytes(AES_KEY_BYTES + MAC_BYTES).toString('base64');
}

/** 32 hexadecimal digits. */
export function generateNonce(): string {
  return randomBytes(16).toString('hex');
}

/** Compares in a time that reveals neither content nor length. */
export function sameSecret(a: string | Uint8Array, b: string | Uint8Array): boolean {
  const digest = (secret: string | Uint8Array): Buffer => createHash('sha256').update(secret).digest();
  return timingSafeEqual(digest(a), digest(b));
}
