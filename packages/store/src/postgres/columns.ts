import { pack, unpack, type Value } from '@brine/values';

export const encode = (value: Value): Buffer => pack(value, 'exact');
export const decode = <T extends Value>(bytes: Buffer): T => unpack(bytes, { dialect: 'exact' }) as T;

/** PostgreSQL's text cannot hold a NUL, and users' text may. */
export function toText(text: string): string {
  return text.replace(/[\0\uffff]/g, (character) => (character === '\0' ? '\uffff0' : '\uffff1'));
}

export function fromText(text: string): string {
  return text.replace(/\uffff[01]/g, (pair) => (pair === '\uffff0' ? '\0' : '\uffff'));
}

/**
 * The binary values of one statement, as one parameter: in an array, the driver would send them as hex. SQL reads each
 * with `substring($N::bytea, start, size)`.
 */
export class Blobs {
  private readonly parts: Buffer[] = [];
  private size = 0;

  /** Gives two array parameters: where each value starts, and its size. Both are null for a missing one. */
  add(values: readonly (Buffer | undefined)[]): [starts: (number | null)[], sizes: (number | null)[]] {
    const starts = values.map((value) => {
      if (!value) return null;
      this.parts.push(value);
      this.size += value.length;
      return this.size - value.length + 1;
    });
    return [starts, values.map((value) => value?.length ?? null)];
  }

  joined(): Buffer {
    return Buffer.concat(this.parts, this.size);
  }
}
