import { createHash, randomBytes } from 'node:crypto';
import { type Bytes, type Int, PyError, toBytes, type Value } from '@brine/values';
import { hexDigest } from './hashing.ts';

const STATE_WORDS = 624;
const TWIST_OFFSET = 397;

/**
 * Python's `random.Random`. Trees seed it with a minion's id to spread cron jobs, so a seed must give Python's own
 * numbers: those of the Mersenne Twister MT19937. Without a seed it draws from the system's secure source.
 */
export class PyRandom {
  private readonly nextWord: () => number;

  constructor(seed: Int | string | Bytes | null) {
    this.nextWord = seed === null ? () => randomBytes(4).readUInt32LE() : twister(seedWords(seed));
  }

  /** From 0 up to, but not including, a positive `limit`. */
  below(limit: bigint): bigint {
    const bits = limit.toString(2).length;
    for (;;) {
      let drawn = 0n;
      for (let done = 0; done < bits; done += 32) {
        drawn |= BigInt(this.nextWord() >>> Math.max(0, 32 - (bits - done))) << BigInt(done);
      }
      if (drawn < limit) return drawn;
    }
  }

  sample<T>(population: readonly T[], size: number): T[] {
    if (size < 0 || size > population.length) {
      throw new PyError('ValueError', 'Sample larger than population or is negative');
    }
    const index = (limit: number): number => Number(this.below(BigInt(limit)));
    // Python draws again after a repeat when the sample is small, and otherwise takes from a shrinking pool.
    if (population.length > 21 + (size > 5 ? 4 ** Math.ceil(Math.log(size * 3) / Math.log(4)) : 0)) {
      const chosen = new Set<number>();
      while (chosen.size < size) chosen.add(index(population.length));
      return Array.from(chosen, (at) => population[at] as T);
    }
    const pool = [...population];
    return Array.from({ length: size }, () => {
      const at = index(pool.length);
      const item = pool[at] as T;
      pool[at] = pool.at(-1) as T;
      pool.pop();
      return item;
    });
  }
}

/** Salt's `random.sample`, which hashes its seed first. */
export function sample(population: readonly Value[], size: number, seed: string | Bytes | null): Value[] {
  return new PyRandom(seed === null ? null : hexDigest('sha512', seed)).sample(population, size);
}

/** The seed as one large number, in 32-bit words from the lowest. */
function seedWords(seed: Int | string | Bytes): number[] {
  let rest =
    typeof seed === 'number' || typeof seed === 'bigint'
      ? BigInt(seed < 0 ? -seed : seed)
      : BigInt(`0x${toBytes(seed).toString('hex')}${createHash('sha512').update(seed).digest('hex')}`);
  const words: number[] = [];
  do {
    words.push(Number(rest & 0xffffffffn));
    rest >>= 32n;
  } while (rest > 0n);
  return words;
}

function seededState(key: readonly number[]): Uint32Array {
  const state = new Uint32Array(STATE_WORDS).fill(19650218, 0, 1);
  const spread = (at: number, factor: number): number => {
    const previous = state[at - 1] as number;
    return Math.imul(previous ^ (previous >>> 30), factor);
  };
  for (let at = 1; at < STATE_WORDS; at++) state[at] = spread(at, 1812433253) + at;
  let at = 1;
  const stir = (factor: number, addend: number): void => {
    state[at] = ((state[at] as number) ^ spread(at, factor)) + addend;
    if (++at < STATE_WORDS) return;
    state[0] = state[STATE_WORDS - 1] as number;
    at = 1;
  };
  for (let round = 0; round < Math.max(STATE_WORDS, key.length); round++) {
    stir(1664525, (key[round % key.length] as number) + (round % key.length));
  }
  for (let round = 1; round < STATE_WORDS; round++) stir(1566083941, -at);
  return state.fill(0x80000000, 0, 1);
}

function twister(key: readonly number[]): () => number {
  const state = seededState(key);
  let at = 0;
  const ahead = (distance: number): number => state[(at + distance) % STATE_WORDS] as number;
  return () => {
    const joined = (ahead(0) & 0x80000000) | (ahead(1) & 0x7fffffff);
    let word = ahead(TWIST_OFFSET) ^ (joined >>> 1) ^ (joined & 1 ? 0x9908b0df : 0);
    state[at] = word;
    at = (at + 1) % STATE_WORDS;
    word ^= word >>> 11;
    word ^= (word << 7) & 0x9d2c5680;
    word ^= (word << 15) & 0xefc60000;
    return (word ^ (word >>> 18)) >>> 0;
  };
}
