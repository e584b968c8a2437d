import { randomInt } from 'node:crypto';
import { runProgram } from '@brine/host';
import { CommandError, InvocationError } from '@brine/plugin';
import { CRYPT_DIGITS, shaCrypt } from '../templating/sha-crypt.ts';
import { requireProgram } from './tools.ts';

/** What a hash starts with, and the rest of a fresh setting. */
const SCHEMES = new Map([
  ['sha512', { prefix: '$6$', cost: '', saltLength: 16 }],
  ['sha256', { prefix: '$5$', cost: '', saltLength: 16 }],
  ['blowfish', { prefix: '$2b$', cost: '12$', saltLength: 22 }],
  ['md5', { prefix: '$1$', cost: '', saltLength: 8 }],
  ['crypt', { prefix: '', cost: '', saltLength: 2 }],
]);

/** crypt(3). Node has no binding, so the older schemes reach the C library through Perl's standard input. */
function crypt(password: string, setting: string): string {
  if (/^\$[56]\$/.test(setting)) return shaCrypt(setting[1] === '5' ? 'sha256' : 'sha512', password, setting.slice(3));
  const script = 'local $/; print crypt(<STDIN>, $ARGV[0])';
  const { stdout } = runProgram(requireProgram('perl'), ['-e', script, '--', setting], { input: password });
  if (!/^[^*]/.test(stdout)) throw new CommandError(`This host cannot hash a password with the salt '${setting}'`);
  return stdout;
}

export function hashPassword(password: string, salt: string | null = null, algorithm = 'sha512'): string {
  const scheme = SCHEMES.get(algorithm);
  if (!scheme) {
    const known = [...SCHEMES.keys()].join(', ');
    throw new InvocationError(`Cannot hash using '${algorithm}' hash algorithm. The supported ones are ${known}.`);
  }
  const fresh = Array.from({ length: scheme.saltLength }, () => CRYPT_DIGITS[randomInt(CRYPT_DIGITS.length)]).join('');
  return crypt(password, scheme.prefix + (salt ?? scheme.cost + fresh));
}

/** Hashes with the scheme and salt of `current` where it can, so that an unchanged password gives the same hash. */
export function hashLike(password: string, current: string): string {
  const setting = /^!*(\$[156]\$.*)\$/.exec(current)?.[1];
  return setting === undefined ? hashPassword(password) : crypt(password, setting);
}
