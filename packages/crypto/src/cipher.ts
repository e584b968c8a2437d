import {
  createCipheriv,
  createDecipheriv,
  createHash,
  createHmac,
  randomBytes,
  randomFillSync,
  timingSafeEqual,
} from 'node:crypto';

const AES_KEY_BYTES = 24;
const MAC_BYTES = 32;
const BLOCK_BYTES = 16;
/** PKCS #7, by length. */
const PADDINGS = Array.from({ length: BLOCK_BYTES + 1 }, (_, size) => Buffer.alloc(size, size));

const ivPool = Buffer.alloc(256 * BLOCK_BYTES);
let ivOffset = ivPool.length;

/** Valid until the next call. Asking for randomness costs as much as encrypting a return, so it is fetched in bulk. */
function nextIv(): Buffer {
  if (ivOffset === ivPool.length) {
    randomFillSync(ivPool);
    ivOffset = 0;
  }
  ivOffset += BLOCK_BYTES;
  return ivPool.subarray(ivOffset - BLOCK_BYTES, ivOffset);
}

/** Salt's symmetric cipher: AES-192-CBC, then HMAC-SHA256 over the IV and the ciphertext. */
export class Cipher {
  /** Both keys in base64, as they travel at sign-in. */
  readonly keyText: string;
  private readonly aesKey: Buffer;
  private readonly macKey: Buffer;
  private decipher: ReturnType<typeof createDecipheriv> | undefined;

  constructor(keyText = generateSecret()) {
    const key = Buffer.from(keyText, 'base64');
    if (key.length !== AES_KEY_BYTES + MAC_BYTES) throw new Error('A session key must be 56 bytes in base64');
    this.keyText = keyText;
    this.aesKey = key.subarray(0, AES_KEY_BYTES);
    this.macKey = key.subarray(AES_KEY_BYTES);
  }

  /** Encrypts the parts as one message. */
  encrypt(...parts: Uint8Array[]): Buffer {
    const iv = nextIv();
    const padding = BLOCK_BYTES - (parts.reduce((size, part) => size + part.length, 0) % BLOCK_BYTES);
    const padded = Buffer.concat([...parts, PADDINGS[padding] as Buffer]);
    const blocks = createCipheriv('aes-192-cbc', this.aesKey, iv).update(padded);
    const message = Buffer.concat([iv, blocks], BLOCK_BYTES + blocks.length + MAC_BYTES);
    const macStart = message.length - MAC_BYTES;
    message.set(createHmac('sha256', this.macKey).update(message.subarray(0, macStart)).digest(), macStart);
    return message;
  }

  /** Undefined unless the message was made with this key. The MAC is checked before anything is decrypted. */
  decrypt(message: Uint8Array): Buffer | undefined {
    const macStart = message.length - MAC_BYTES;
    if (macStart < 2 * BLOCK_BYTES || macStart % BLOCK_BYTES !== 0) return undefined;
    const mac = createHmac('sha256', this.macKey).update(message.subarray(0, macStart)).digest();
    if (!timingSafeEqual(mac, message.subarray(macStart))) return undefined;
    // In CBC a block depends only on the one before it, so one decipher serves every message: the IV goes in as a
    // block, and what comes out for it is dropped.
    this.decipher ??= createDecipheriv('aes-192-cbc', this.aesKey, Buffer.alloc(BLOCK_BYTES)).setAutoPadding(false);
    const padded = this.decipher.update(message.subarray(0, macStart)).subarray(BLOCK_BYTES);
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
