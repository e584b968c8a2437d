import fc from 'fast-check';
import { Packr } from 'msgpackr';
import { expect, it } from 'vitest';
import recorded from '../../../fixtures/wire/recorded.json';
import {
  Dict,
  Float,
  int,
  MsgpackError,
  PySet,
  pack,
  repr,
  Tuple,
  unpack,
  unpackFirst,
  type Value,
} from '../src/index.ts';

const SEEDED = { seed: 2, numRuns: 300 };

it.each(recorded.values)("reads and writes Salt's bytes for $repr", (value) => {
  for (const dialect of ['wire', 'event'] as const) {
    const decoded = unpack(Buffer.from(value[dialect], 'hex'), { dialect });
    expect(repr(decoded)).toBe(value.repr);
    expect(pack(decoded, dialect).toString('hex')).toBe(value[dialect]);
  }
});

const { any } = fc.letrec<{ any: Value }>((tie) => ({
  any: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(fc.constant(null), fc.boolean(), fc.string({ unit: 'grapheme' }), fc.uint8Array()),
    fc.oneof(
      fc.bigInt().map(int),
      fc.integer(),
      fc.double().map((x) => new Float(x)),
    ),
    fc.array(tie('any'), { maxLength: 4 }),
    fc.array(tie('any'), { maxLength: 4 }).map((items) => new Tuple(items)),
    fc.array(fc.integer()).map((items) => new PySet(items)),
    fc
      .array(fc.tuple(fc.oneof(fc.string(), fc.integer()), tie('any')), { maxLength: 4 })
      .map((pairs) => new Dict(pairs)),
  ),
}));

it('keeps every value exactly between our own processes', () => {
  fc.assert(
    fc.property(any, (value) => repr(unpack(pack(value, 'exact'), { dialect: 'exact' })) === repr(value)),
    SEEDED,
  );
});

it('agrees with msgpackr', () => {
  const other = new Packr({ useRecords: false, mapsAsObjects: false, variableMapSize: true });
  const leaf = fc.oneof(
    fc.constant(null),
    fc.boolean(),
    fc.integer(),
    fc.string({ unit: 'grapheme', maxLength: 300, size: 'max' }),
  );
  const rows = fc.array(fc.array(fc.tuple(fc.string(), leaf), { maxLength: 20, size: 'max' }), { maxLength: 3 });
  fc.assert(
    fc.property(rows, (pairs) => {
      const [ours, theirs] = [pairs.map((row) => new Dict(row)), pairs.map((row) => new Map(row))];
      expect(other.unpack(pack(ours))).toEqual(theirs);
      expect(repr(unpack(other.pack(theirs)))).toBe(repr(ours));
    }),
    { ...SEEDED, numRuns: 30 },
  );
});

it('sends an integer beyond 64 bits as text, as Salt does', () => {
  expect(unpack(pack(2n ** 64n))).toBe('18446744073709551616');
});

it('answers random bytes with a value or its own error', () => {
  fc.assert(
    fc.property(fc.uint8Array({ maxLength: 40 }), (bytes) => {
      try {
        return unpack(bytes) !== undefined;
      } catch (error) {
        return error instanceof MsgpackError;
      }
    }),
    { ...SEEDED, numRuns: 3000 },
  );
});

it('bounds depth, items and claimed lengths', () => {
  expect(() => unpack(Buffer.alloc(10_000, 0x91))).toThrow('nested more than 256');
  expect(() => unpack(pack(Array(200).fill(0)), { maxItems: 100 })).toThrow('too many items');
  expect(() => unpack(Buffer.from('ddffffffff', 'hex'))).toThrow('cut short');
  const loop: Value[] = [];
  loop.push(loop);
  expect(() => pack(loop)).toThrow('contains itself');
});

it('says how much of a stream it needs', () => {
  const bytes = pack('x'.repeat(100));
  expect(unpackFirst(bytes.subarray(0, 10))).toBe(103);
  expect(unpackFirst(Buffer.concat([bytes, bytes]))).toEqual({ value: 'x'.repeat(100), size: 103 });
});
