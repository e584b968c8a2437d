import { createCipheriv, createDecipheriv, createHash, hkdfSync, randomBytes } from 'node:crypto';
import { Cipher, type KeyObject } from '@brine/crypto';

const CIPHER_KEY_BYTES = 56;
const [SALT_BYTES, TAG_BYTES] = [16, 16];
/** Each message has a key of its own, so its nonce need not differ. */
const NONCE = Buffer.alloc(12);

/** The keys that masters share. All follow from the master's private key, and the database holds only their salts. */
export class ClusterSecrets {
  private readonly root: Buffer;

  constructor(privateKey: KeyObject) {
    // Unlike the key's file, its primes are the same in every encoding, in one order or the other.
    const { p, q } = privateKey.export({ format: 'jwk' });
    this.root = createHash('sha256').update([p, q].sort().join(' ')).digest();
  }

  publishCipher(salt: string): Cipher {
    return new Cipher(this.derive('publish', salt, CIPHER_KEY_BYTES).toString('base64'));
  }

  /** Bound to the minion and its key, so that a salt which is copied to another row gives another key. */
  sessionCipher(id: string, fingerprint: string, salt: string): Cipher {
    return new Cipher(this.derive(`session ${fingerprint} ${id}`, salt, CIPHER_KEY_BYTES).toString('base64'));
  }

  seal(plain: Uint8Array): Buffer {
    const salt = randomBytes(SALT_BYTES);
    const aes = createCipheriv('aes-256-gcm', this.derive('seal', salt, 32), NONCE);
    return Buffer.concat([salt, aes.update(plain), aes.final(), aes.getAuthTag()]);
  }

  /** Throws unless a master of this cluster has sealed it. */
  open(sealed: Buffer): Buffer {
    const key = this.derive('seal', sealed.subarray(0, SALT_BYTES), 32);
    const aes = createDecipheriv('aes-256-gcm', key, NONCE, { authTagLength: TAG_BYTES });
    const plain = aes.setAuthTag(sealed.subarray(-TAG_BYTES)).update(sealed.subarray(SALT_BYTES, -TAG_BYTES));
    aes.final();
    return plain;
  }

  private derive(purpose: string, salt: string | Buffer, bytes: number): Buffer {
    return Buffer.from(hkdfSync('sha256', this.root, salt, `brine cluster 1 ${purpose}`, bytes));
  }
}
