import { createHash, createHmac, pbkdf2Sync, randomBytes } from 'node:crypto';
import { paramKind } from '@brine/plugin';

/** With `plain` the server does the hashing, by its own `password_encryption`. */
export type Encryption = 'md5' | 'scram-sha-256' | 'plain';

export const encryptionParam = paramKind<Encryption, string>('md5, scram-sha-256 or a boolean', (value) => {
  if (typeof value === 'boolean') return value ? 'md5' : 'plain';
  return value === 'md5' || value === 'scram-sha-256' ? value : undefined;
})('md5');

const HASHED = /^(md5[\da-f]{32}$|SCRAM-SHA-256\$\d+:)/;
const SCRAM_ITERATIONS = 4096;

/** SASLprep (RFC 4013). PostgreSQL takes a password that it forbids as it stands. */
function prepare(password: string): string {
  const prepared = password
    .replace(/[\p{Zs}\u200b]/gu, ' ')
    .replace(/[\u00ad\u1806\u2060\ufeff]|\u034f|[\u180b-\u180d]|\u200c|\u200d|[\ufe00-\ufe0f]/g, '')
    .normalize('NFKC');
  // Unicode 3.2, to which the RFC is tied, has no emoji.
  return /[\p{C}\u{1f000}-\u{1ffff}]/u.test(prepared) ? password : prepared;
}

function scram(password: string, salt: Buffer, iterations: number): string {
  const salted = pbkdf2Sync(prepare(password), salt, iterations, 32, 'sha256');
  const key = (name: string): Buffer => createHmac('sha256', salted).update(name).digest();
  const stored = createHash('sha256').update(key('Client Key')).digest('base64');
  return `SCRAM-SHA-256$${iterations}:${salt.toString('base64')}$${stored}:${key('Server Key').toString('base64')}`;
}

/** What to send to the server. A password that is already a hash passes through. */
export function encryptPassword(role: string, password: string, encryption: Encryption): string {
  if (encryption === 'plain' || HASHED.test(password)) return password;
  if (encryption === 'scram-sha-256') return scram(password, randomBytes(16), SCRAM_ITERATIONS);
  return `md5${createHash('md5')
    .update(password + role)
    .digest('hex')}`;
}

export function isStoredPassword(role: string, password: string, encryption: Encryption, stored: string): boolean {
  const [, iterations, salt] = /^SCRAM-SHA-256\$(\d+):([^$]+)\$/.exec(stored) ?? [];
  if (HASHED.test(password)) return password === stored;
  if (salt === undefined) return encryption !== 'scram-sha-256' && encryptPassword(role, password, 'md5') === stored;
  return encryption !== 'md5' && scram(password, Buffer.from(salt, 'base64'), Number(iterations)) === stored;
}
