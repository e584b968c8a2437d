import { createHash } from 'node:crypto';
import { sameSecret } from '@brine/crypto';
import { askHelper } from './helper.ts';

const DIGITS = './0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
/** The bytes of the digest that make up each group of digits. */
const GROUPS = [[0, 6, 12], [1, 7, 13], [2, 8, 14], [3, 9, 15], [4, 10, 5], [11]];

/** Checks a password against a hash made by Apache's `htpasswd`. */
export async function fitsHtpasswd(password: string, hash: string): Promise<boolean> {
  if (hash.startsWith('{SHA}')) return sameSecret(hash.slice(5), createHash('sha1').update(password).digest('base64'));
  const salt = /^\$apr1\$([^$]{1,8})\$/.exec(hash)?.[1];
  if (salt !== undefined) return sameSecret(hash, `$apr1$${salt}$${apacheMd5(Buffer.from(password), salt)}`);
  // `*`, `!` and an empty field lock the account.
  if (!/^[$\w./]{13}/.test(hash) && !hash.startsWith('$')) return false;
  // The rest are crypt(3)'s, such as bcrypt. Node has no binding, and Perl has.
  const script = 'my $hash = <STDIN>; chomp $hash; local $/; print crypt(<STDIN>, $hash)';
  return sameSecret(hash, await askHelper('perl', ['-e', script], `${hash}\n${password}`));
}

function apacheMd5(password: Buffer, salt: string): string {
  const md5 = (...parts: (Buffer | string)[]): Buffer =>
    parts.reduce((hash, part) => hash.update(part), createHash('md5')).digest();
  const lengthBits = [...password.length.toString(2)].reverse();
  let digest = md5(
    ...[password, '$apr1$', salt, Buffer.alloc(password.length, md5(password, salt, password))],
    ...lengthBits.map((bit) => (bit === '1' ? '\0' : password.subarray(0, 1))),
  );
  for (let round = 0; round < 1000; round++) {
    const [first, last] = round % 2 ? [password, digest] : [digest, password];
    digest = md5(first, round % 3 ? salt : '', round % 7 ? password : '', last);
  }
  return GROUPS.map((places) => {
    const bits = places.reduce((sum, place) => (sum << 8) | digest.readUInt8(place), 0);
    return Array.from({ length: places.length + 1 }, (_, index) => DIGITS[(bits >> (6 * index)) & 63]).join('');
  }).join('');
}
