const BLOCK = 512;

/** A ustar archive of a few small files with short names. */
export function tarOf(files: readonly { name: string; mode: number; text: string }[]): Buffer {
  const entries = files.flatMap(({ name, mode, text }) => {
    const [header, content] = [Buffer.alloc(BLOCK), Buffer.from(text)];
    const octal = (value: number, digits: number): string => `${value.toString(8).padStart(digits, '0')}\0`;
    const now = Math.floor(Date.now() / 1000);
    header.write(name);
    // Mode, owner, group, size, time, a blank checksum and the type.
    header.write(
      `${octal(mode, 7)}${octal(0, 7).repeat(2)}${octal(content.length, 11)}${octal(now, 11)}        0`,
      100,
    );
    header.write('ustar\x0000', 257);
    header.write(
      octal(
        header.reduce((sum, byte) => sum + byte, 0),
        6,
      ),
      148,
    );
    return [header, content, Buffer.alloc(-content.length & (BLOCK - 1))];
  });
  return Buffer.concat([...entries, Buffer.alloc(2 * BLOCK)]);
}
