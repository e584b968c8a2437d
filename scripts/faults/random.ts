import { createHash } from 'node:crypto';

/** Choices that follow from a seed. */
export class Random {
  private readonly seed: string;
  private drawn = 0;

  constructor(seed: string) {
    this.seed = seed;
  }

  /** A stream of its own, so that what one part draws does not shift the choices of another. */
  fork(name: string | number): Random {
    return new Random(`${this.seed}/${name}`);
  }

  between(least: number, most: number): number {
    const fraction =
      createHash('sha256')
        .update(`${this.seed}#${this.drawn++}`)
        .digest()
        .readUInt32BE() /
      2 ** 32;
    return least + (most - least) * fraction;
  }

  chance(probability: number): boolean {
    return this.between(0, 1) < probability;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[Math.floor(this.between(0, items.length))] as Item;
  }
}
