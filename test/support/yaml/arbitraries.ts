import fc from 'fast-check';

const words = (list: string): string[] => list.split(' ');
const joined = (parts: fc.Arbitrary<string>, maxLength: number): fc.Arbitrary<string> =>
  fc.array(parts, { maxLength, size: 'max' }).map((list) => list.join(''));

const NUMBER_PARTS = words('0 00 1 7 8 59 60 0x 0b 0o f _ - + . : e e+ E-1 .inf .NaN 2020-01-02 T 03:04:05 Z');
const LOOKALIKES = words('yes No ON off y ~ null None = << 010 1e3 1.0 22:22 2020-01-02 --- ... 1_000');
const INDICATORS = [...'-?:,[]{}#&*!|>\'"%@`\\'];
const UNUSUAL = [...'\t\r\0\x1b\x7f\x85\xa0é日\u2028\u2029\ufeff😀'];

/** Text that comes close to a number or a date. */
export const numberLike = joined(fc.constantFrom(...NUMBER_PARTS), 5);

const prose = (extras: string[]): fc.Arbitrary<string> =>
  joined(fc.constantFrom('word ', 'another ', 'x', ' ', 'lengthy-hyphenated-word ', ...extras), 30);

const text = fc.oneof(
  fc.constantFrom(...LOOKALIKES, 'a', 'b', 'name'),
  numberLike,
  joined(fc.constantFrom(...INDICATORS, ' ', '\n', 'a', 'b'), 4),
  joined(fc.constantFrom(...UNUSUAL, ' ', '\n', 'a'), 3),
  prose(['é']),
  prose(['x\n', "'", '\u2028']),
  prose(['\t', '"', '\n', '😀']),
);

const quoted = text.map((value) => {
  const hex = (char: string): string => (char.codePointAt(0) as number).toString(16).padStart(8, '0');
  return `"${value.replace(/["\\]|[^ -~]/gu, (char) => `\\U${hex(char)}`)}"`;
});

const integer = fc.oneof(fc.integer({ min: -9, max: 99 }), fc.bigInt()).map(String);
const float = fc.oneof(fc.double({ noNaN: true, noDefaultInfinity: true }), fc.integer()).map((n) => `!!float ${n}`);

export const scalarSource = fc.oneof(
  { weight: 6, arbitrary: quoted },
  integer,
  float,
  fc.constantFrom('true', 'false', 'null', '.inf', '-.inf', '.nan'),
);

const rareSource = fc.oneof(
  fc.uint8Array({ maxLength: 130 }).map((bytes) => `!!binary "${Buffer.from(bytes).toString('base64')}"`),
  fc.constantFrom('2020-01-02', '2020-01-02 03:04:05.06', '2020-01-02T03:04:05-08:00', '!!set {3}', '!!pairs [a: 1]'),
);

function tree(leaf: fc.Arbitrary<string>): fc.Arbitrary<string> {
  const key = fc.oneof({ weight: 12, arbitrary: quoted }, integer);
  const level = fc.memo((depth): fc.Arbitrary<string> => {
    if (depth <= 1) return leaf;
    const child = level(depth - 1);
    const pair = fc.tuple(key, child).map(([name, value]) => `? ${name} : ${value}`);
    return fc.oneof(
      leaf,
      fc.array(child, { maxLength: 4 }).map((items) => `[${items.join(', ')}]`),
      fc.array(pair, { maxLength: 4 }).map((pairs) => `{${pairs.join(', ')}}`),
    );
  });
  return level(4);
}

/** A value that JSON can hold, spelt as YAML. */
export const jsonValueSource = tree(scalarSource);

const anyTree = tree(fc.oneof({ weight: 8, arbitrary: scalarSource }, rareSource));

/** Any value, spelt as YAML. Some hold the same collection several times. */
export const valueSource = fc.oneof(
  { weight: 5, arbitrary: anyTree },
  fc.tuple(anyTree, anyTree).map(([a, b]) => `{z: &a ${a}, y: [&b ${b}, *a, *b], x: *a}`),
);

export const dumpOptions = fc.record(
  {
    default_flow_style: fc.constantFrom(null, true, false, false),
    default_style: fc.constantFrom(null, null, null, null, "'", '"', '|', '>'),
    indent: fc.integer({ min: 0, max: 10 }),
    width: fc.constantFrom(-1, 0, 4, 10, 30, 120),
    sort_keys: fc.boolean(),
    allow_unicode: fc.boolean(),
    explicit_start: fc.boolean(),
    explicit_end: fc.boolean(),
    canonical: fc.constantFrom(false, false, false, false, false, true),
    line_break: fc.constantFrom(null, null, '\n', '\r\n'),
  },
  { requiredKeys: [] },
);

const fragment = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.constantFrom('\n', '\n ', '\n  ', '\n    ', ' ', ': ', ':\n', '- ', 'a', 'b', 'k: ', '1'),
  },
  { weight: 2, arbitrary: fc.constantFrom(...INDICATORS, '? ', ', ', ' #', '|\n', '>-\n', '|+2\n', '[]', '"q"') },
  fc.constantFrom('&x ', '&y ', '*x', '*y ', '!!str ', '! ', '<<: ', '---', '...', '\t', '\r\n', '\u2028', '\x85', 'é'),
);

/** Short runs of YAML's punctuation, most of them malformed. */
export const fragments = joined(fragment, 10);

/** One of the documents, with a few fragments put in or a few characters cut out. */
export function mutated(documents: readonly string[]): fc.Arbitrary<string> {
  const edit = fc.tuple(fc.noBias(fc.nat()), fc.nat(2), fc.option(fragment, { nil: '', freq: 4 }));
  return fc
    .tuple(fc.constantFrom(...documents), fc.array(edit, { minLength: 1, maxLength: 3 }))
    .map(([source, edits]) => {
      const chars = [...source];
      for (const [place, cut, insert] of edits) chars.splice(place % (chars.length + 1), cut, insert);
      return chars.join('');
    });
}
