import fc from 'fast-check';

const MAX_LENGTH = 64 * 1024;

const place = fc.noBias(fc.nat(2 ** 20));

/** Samples after a few edits each: pieces cut, moved in from other samples, repeated, or replaced by `words`. */
export function mutations(samples: readonly string[], words: fc.Arbitrary<string>): fc.Arbitrary<string> {
  const sample = place.map((index) => samples[index % samples.length]);
  const piece = fc
    .tuple(sample, place, fc.nat(40))
    .map(([text, at, size]) => text.substr(at % (text.length + 1), size));
  const change = fc.oneof(
    { weight: 100, arbitrary: words.map((word) => (old: string) => word + old) },
    { weight: 60, arbitrary: words.map((word) => () => word) },
    { weight: 40, arbitrary: piece.map((other) => () => other) },
    { weight: 40, arbitrary: fc.nat(3).map((times) => (old: string) => old.repeat(times)) },
    // Long runs find recursion without a bound, and work that grows faster than its input.
    { weight: 1, arbitrary: fc.constant((old: string) => old.repeat(MAX_LENGTH / 2 / (old.length || 1))) },
    { weight: 1, arbitrary: words.map((word) => () => word.repeat(MAX_LENGTH / 2 / (word.length || 1))) },
  );
  const edits = fc.array(fc.tuple(place, fc.nat(8), fc.noBias(change)), { minLength: 1, maxLength: 3 });
  return fc.tuple(sample, edits).map(([start, list]) =>
    list.reduce((text, [at, size, edit]) => {
      const from = at % (text.length + 1);
      return (text.slice(0, from) + edit(text.slice(from, from + size)) + text.slice(from + size)).slice(0, MAX_LENGTH);
    }, start),
  );
}

/** Mutations, and now and then nothing but words. */
export function texts(samples: readonly string[], vocabulary: readonly string[]): fc.Arbitrary<string> {
  const words = fc.constantFrom(...vocabulary, '\0', '\r', '\t', '\n', ' ', '\\', 'é', '😀', '\ud800', '\u2028');
  const soup = fc.array(words, { maxLength: 12 }).map((list) => list.join(''));
  return fc.oneof({ weight: 5, arbitrary: mutations(samples, words) }, soup);
}

/** Mutations of bytes, which are held as Latin-1 text. */
export function bytes(samples: readonly Buffer[]): fc.Arbitrary<string> {
  const anyByte = fc.noBias(fc.nat(255)).map((code) => String.fromCharCode(code));
  const words = fc.oneof(anyByte, anyByte, fc.constantFrom('\0\0\0\0', '\xff\xff\xff\xff', '\x7f\xff', '\x91', '\x81'));
  return mutations(
    samples.map((sample) => sample.toString('latin1')),
    words,
  );
}
