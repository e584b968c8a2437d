import { createHash, createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from 'node:crypto';

export interface KeyPairText {
  readonly privatePem: string;
  readonly publicPem: string;
}

/** An RSA pair in the encodings that Salt writes. */
export function generateKeyPair(bits: number, passphrase?: string): KeyPairText {
  const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: bits });
  const protection = passphrase ? { cipher: 'aes-256-cbc', passphrase } : {};
  return {
    privatePem: privateKey.export({ type: 'pkcs1', format: 'pem', ...protection }).toString(),
    publicPem: publicPemOf(publicKey),
  };
}

export function publicPemOf(key: KeyObject): string {
  return (key.type === 'public' ? key : createPublicKey(key)).export({ type: 'spki', format: 'pem' }).toString();
}

/** Undefined unless this is an RSA private key that the passphrase opens. */
export function parsePrivateKey(pem: string, passphrase = ''): KeyObject | undefined {
  return rsaOnly(() => createPrivateKey({ key: pem, passphrase }));
}

/** Undefined unless this is one RSA public key, of a size that can carry a session key. */
export function parsePublicKey(pem: string): KeyObject | undefined {
  const wellFormed = /^-----BEGIN (RSA |)PUBLIC KEY-----\n[A-Za-z0-9+/=\n]+\n-----END \1PUBLIC KEY-----$/;
  const text = cleanKey(pem);
  if (!wellFormed.test(text)) return undefined;
  const bare = bareKeyOf(text);
  return rsaOnly(() => createPublicKey(bare ? { key: bare, format: 'der', type: 'pkcs1' } : text));
}

/** The PEM of a 2048-bit key with the usual exponent, whose first 32 characters only say that it is RSA. */
const USUAL_KEY = /^-----BEGIN PUBLIC KEY-----MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8A(MIIBCgKCAQEA[A-Za-z0-9+/]{342}IDAQAB)-/;

/** OpenSSL reads this twenty times faster than PEM, and a master reads every minion's key as it starts. */
function bareKeyOf(pem: string): Buffer | undefined {
  const base64 = USUAL_KEY.exec(pem.replaceAll('\n', ''))?.[1];
  return base64 === undefined ? undefined : Buffer.from(base64, 'base64');
}

function rsaOnly(parse: () => KeyObject): KeyObject | undefined {
  try {
    const key = parse();
    const bits = key.asymmetricKeyDetails?.modulusLength ?? 0;
    return key.asymmetricKeyType === 'rsa' && bits >= 2048 && bits <= 16384 ? key : undefined;
  } catch {
    return undefined;
  }
}

/** The form in which Salt sends and compares keys: no outer white space, and Unix line ends. */
export function cleanKey(pem: string): string {
  return pem.trim().replace(/\r\n?/g, '\n');
}

/** Salt's fingerprint: a digest of the PEM's body as text, line ends included. */
export function fingerprint(pem: string, hashType = 'sha256'): string {
  const lines = cleanKey(pem)
    .split('\n')
    .filter((line) => line.trim() !== '');
  const body = lines.slice(1, -1).map((line) => `${line}\n`);
  const digest = createHash(hashType).update(body.join('')).digest('hex');
  return digest.replace(/..(?!$)/g, '$&:');
}
