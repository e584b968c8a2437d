import { randomInt } from 'node:crypto';
import { CommandError, defineFunction, InvocationError, param, paramKind } from '@brine/plugin';
import { hexDigest, PyRandom, sample } from '@brine/render';
import { type Bytes, type Int, int, isInt, PyError, sequenceItems, textAt, toBytes, type Value } from '@brine/values';
import { dataParam } from './params.ts';
import { CRYPT_DIGITS, shaCrypt } from './sha-crypt.ts';

const ALPHABETS = {
  lowercase: 'abcdefghijklmnopqrstuvwxyz',
  uppercase: 'ABCDEFGHIJKLMNOPQRSTUVWXYZ',
  digits: '0123456789',
  punctuation: '!"#$%&\'()*+,-./:;<=>?@[\\]^_`{|}~',
  whitespace: ' \t\n\r\v\f',
} as const;

const seedParam = paramKind<Int | string | Bytes, string>('an integer or text', (value) =>
  isInt(value) || typeof value === 'string' || value instanceof Uint8Array ? value : undefined,
);
const boundParam = paramKind<bigint, number>('an integer', (value) => (isInt(value) ? BigInt(value) : undefined));
const populationParam = paramKind<readonly Value[], string>('a list or text', (value) =>
  typeof value === 'string' ? [...value] : sequenceItems(value),
);

function randomText(alphabet: string, length: number): string {
  const chars = [...new Set(alphabet)];
  if (chars.length === 0) throw new CommandError('There are no characters to choose from');
  return Array.from({ length }, () => chars[randomInt(chars.length)]).join('');
}

const getStr = defineFunction({
  name: 'random.get_str',
  doc: 'Makes a random string, fit for a password, from `chars` or from the chosen kinds of character.',
  params: {
    length: param.integer(20),
    chars: param.text(null),
    lowercase: param.flag(true),
    uppercase: param.flag(true),
    digits: param.flag(true),
    punctuation: param.flag(true),
    whitespace: param.flag(false),
    printable: param.flag(false),
  },
  run(_, args) {
    const kinds = (Object.keys(ALPHABETS) as (keyof typeof ALPHABETS)[]).filter((kind) => args.printable || args[kind]);
    return randomText((!args.printable && args.chars) || kinds.map((kind) => ALPHABETS[kind]).join(''), args.length);
  },
});

const hash = defineFunction({
  name: 'random.hash',
  doc: 'Gives the digest of a string, in hex.',
  params: { value: dataParam(), algorithm: param.text('sha512') },
  run: (_, { value, algorithm }) => hexDigest(algorithm, value),
});

const strEncode = defineFunction({
  name: 'random.str_encode',
  doc: 'Encodes a string as Base64.',
  params: { value: dataParam(), encoder: param.unsupported('base64', 'Base64 is the only encoder') },
  run: (_, { value }) => toBytes(value).toString('base64'),
});

const shadowHash = defineFunction({
  name: 'random.shadow_hash',
  doc: 'Hashes a password for /etc/shadow with `sha512` or `sha256`. A salt or password that is left out is random.',
  params: { crypt_salt: param.text(null), password: param.text(null), algorithm: param.text('sha512') },
  run(_, { crypt_salt, password, algorithm }) {
    if (algorithm !== 'sha512' && algorithm !== 'sha256') {
      throw new InvocationError(
        `Cannot hash using '${algorithm}' hash algorithm. The supported ones are sha512 and sha256.`,
      );
    }
    return shaCrypt(algorithm, password ?? randomText(CRYPT_DIGITS, 20), crypt_salt ?? randomText(CRYPT_DIGITS, 16));
  },
});

function draw(seed: Int | string | Bytes | null, start: bigint, stop: bigint): Int {
  if (stop <= start)
    throw new PyError('ValueError', `empty range for randrange() (${start}, ${stop}, ${stop - start})`);
  return int(start + new PyRandom(seed).below(stop - start));
}

const randInt = defineFunction({
  name: 'random.rand_int',
  doc: 'Gives an integer from `start` to `end`, inclusive. A seed gives the same number as in Salt.',
  params: { start: boundParam(1), end: boundParam(10), seed: seedParam(null) },
  run: (_, { start, end, seed }) => draw(seed, start, end + 1n),
});

const seed = defineFunction({
  name: 'random.seed',
  doc: "Gives an integer below `range` that depends only on `hash`, or else on the minion's id.",
  params: { range: boundParam(10), hash: seedParam(null) },
  run: ({ grains, opts }, args) =>
    draw(args.hash ?? textAt(grains, 'id') ?? textAt(opts, 'id') ?? null, 0n, args.range),
});

const sampleOf = defineFunction({
  name: 'random.sample',
  doc: 'Picks `size` different members of a list. A seed gives the same ones as in Salt.',
  params: { value: populationParam(), size: param.integer(), seed: dataParam(null) },
  run: (_, args) => sample(args.value, args.size, args.seed),
});

const shuffle = defineFunction({
  name: 'random.shuffle',
  doc: 'Gives a list in a random order. A seed gives the same order as in Salt.',
  params: { value: populationParam(), seed: dataParam(null) },
  run: (_, args) => sample(args.value, args.value.length, args.seed),
});

export const randomFunctions = [getStr, hash, strEncode, shadowHash, randInt, seed, sampleOf, shuffle];
