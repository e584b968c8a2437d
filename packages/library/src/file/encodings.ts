import { escapeCodePoint, PyError, repr } from '@brine/values';

interface Codec {
  /** Undefined for a character that the encoding lacks. */
  encode(char: string): Uint8Array | undefined;
  /** Throws on malformed input. */
  decode(bytes: Buffer): string;
  /** Whether a byte-order mark comes first. */
  readonly marked?: boolean;
}

const BYTE_ORDER_MARK = '\ufeff';

function decodeAs(label: string, bytes: Uint8Array): string {
  const decoder = new TextDecoder(label, { fatal: true, ignoreBOM: true });
  // Without `stream`, some releases of Node 20 take windows-1252 for Latin-1.
  return decoder.decode(bytes, { stream: true }) + decoder.decode();
}

function unicode(label: string, encode: Codec['encode'], marked = false): Codec {
  return { encode, decode: (bytes) => decodeAs(label, bytes), marked };
}

/** An encoding of one byte for each character. `characters` lists them from byte 0. */
function singleByte(characters: readonly (string | undefined)[]): Codec {
  const codes = new Map(characters.map((char, code) => [char, Uint8Array.of(code)]));
  const character = (code: number): string => {
    if (characters[code] === undefined) throw new RangeError();
    return characters[code];
  };
  return { encode: (char) => codes.get(char), decode: (bytes) => Array.from(bytes, character).join('') };
}

function tableOf(label: string): Codec {
  const decoder = new TextDecoder(label);
  const characters = Array.from({ length: 256 }, (_, code) => decoder.decode(Uint8Array.of(code), { stream: true }));
  return singleByte(characters.map((char) => (char === '\ufffd' ? undefined : char)));
}

function codecNamed(encoding: string): Codec {
  const name = encoding.toLowerCase().replace(/[-_ ]/g, '');
  const firstCodes = (length: number) => Array.from({ length }, (_, code) => String.fromCharCode(code));
  const littleEndian = (char: string): Buffer => Buffer.from(char, 'utf16le');
  if (name === 'utf8' || name === 'utf8sig') return unicode('utf-8', (char) => Buffer.from(char), name !== 'utf8');
  if (name === 'utf16' || name === 'utf16le') return unicode('utf-16le', littleEndian, name === 'utf16');
  if (name === 'utf16be') return unicode('utf-16be', (char) => littleEndian(char).swap16());
  if (name === 'ascii' || name === 'usascii') return singleByte(firstCodes(128));
  if (name === 'latin1' || name === 'iso88591') return singleByte(firstCodes(256));
  const [, windows, iso, koi] = /^(?:(?:cp|windows)(125[0-8])|iso8859([2-8]|1[0345])|koi8([ru]))$/.exec(name) ?? [];
  if (windows || iso || koi) return tableOf(windows ? `windows-${windows}` : iso ? `iso-8859-${iso}` : `koi8-${koi}`);
  throw new PyError('LookupError', `unknown encoding: ${encoding}`);
}

const SUBSTITUTES = new Map<string, (code: number) => string>([
  ['ignore', () => ''],
  ['replace', () => '?'],
  ['xmlcharrefreplace', (code) => `&#${code};`],
  ['backslashreplace', escapeCodePoint],
]);

/** Python's `str.encode`. */
export function encodeText(text: string, encoding: string, errors = 'strict'): Buffer {
  if (/^utf-?8$/i.test(encoding)) return Buffer.from(text);
  const codec = codecNamed(encoding);
  const pieces = Array.from(codec.marked ? BYTE_ORDER_MARK + text : text, (char, position) => {
    const code = char.codePointAt(0) as number;
    const encoded = codec.encode(char) ?? SUBSTITUTES.get(errors)?.(code);
    if (encoded !== undefined) return Buffer.from(encoded);
    const problem = `can't encode character '${escapeCodePoint(code)}' in position ${position}`;
    throw new PyError('UnicodeEncodeError', `${repr(encoding)} codec ${problem}`);
  });
  return Buffer.concat(pieces);
}

/** Python's `bytes.decode`. */
export function decodeText(bytes: Buffer, encoding: string): string {
  const codec = codecNamed(encoding);
  const isSwapped = codec.marked && bytes[0] === 0xfe && bytes[1] === 0xff;
  try {
    const text = isSwapped ? decodeAs('utf-16be', bytes) : codec.decode(bytes);
    return codec.marked && text.startsWith(BYTE_ORDER_MARK) ? text.slice(1) : text;
  } catch {
    throw new PyError('UnicodeDecodeError', `The content is not valid ${encoding}`);
  }
}
