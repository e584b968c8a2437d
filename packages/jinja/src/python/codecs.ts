import { isAscii, isUtf8 } from 'node:buffer';
import { asBuffer, type Bytes, escapeCodePoint, PyError, repr } from '@brine/values';
import { unescapeText } from '../syntax/literals.ts';

const ALIASES: Readonly<Record<string, RegExp>> = {
  'utf-8': /^(?:utf-?8|u8)$/,
  ascii: /^(?:us-)?ascii$/,
  'latin-1': /^(?:latin-?1|iso-?8859-1|l1)$/,
  'utf-16': /^utf-?16$/,
  'utf-16-le': /^utf-?16-?le$/,
  'utf-16-be': /^utf-?16-?be$/,
  'unicode-escape': /^unicode-escape$/,
};

function codecOf(encoding: string): string {
  const name = encoding.toLowerCase().replace(/[_ ]/g, '-');
  const codec = Object.keys(ALIASES).find((key) => ALIASES[key]?.test(name));
  if (!codec)
    throw new PyError('LookupError', `unknown encoding: ${encoding} (known: ${Object.keys(ALIASES).join(', ')})`);
  return codec;
}

function substitute(errors: string, choices: Record<string, string>, fault: PyError): string {
  const choice = new Map(Object.entries({ ignore: '', ...choices })).get(errors);
  if (choice !== undefined) return choice;
  throw errors === 'strict' ? fault : new PyError('LookupError', `unknown error handler name ${repr(errors)}`);
}

export function encode(text: string, encoding: string, errors: string): Bytes {
  const codec = codecOf(encoding);
  if (codec === 'utf-8') return Buffer.from(text);
  if (codec.startsWith('utf-16')) {
    const bytes = Buffer.from(codec === 'utf-16' ? `\ufeff${text}` : text, 'utf16le');
    return codec === 'utf-16-be' ? bytes.swap16() : bytes;
  }
  if (codec === 'unicode-escape') {
    return Buffer.from(
      text.replace(/[^ -[\]-~]/gu, (char) =>
        char < '\x7f' ? repr(char).slice(1, -1) : escapeCodePoint(char.codePointAt(0) as number),
      ),
    );
  }
  const narrowed = text.replace(codec === 'ascii' ? /\P{ASCII}/gu : /[\u0100-\u{10ffff}]/gu, (char, position) => {
    const code = char.codePointAt(0) as number;
    const backslashreplace = escapeCodePoint(code);
    const message = `'${codec}' codec can't encode character '${backslashreplace}' in position ${position}`;
    return substitute(
      errors,
      { replace: '?', backslashreplace, xmlcharrefreplace: `&#${code};` },
      new PyError('UnicodeEncodeError', message),
    );
  });
  return Buffer.from(narrowed, 'latin1');
}

export function decode(data: Bytes, encoding: string, errors: string): string {
  const codec = codecOf(encoding);
  const bytes = asBuffer(data);
  if (codec === 'latin-1') return bytes.toString('latin1');
  if (codec === 'unicode-escape') return unescapeText(bytes.toString('latin1'), 0);
  if ((codec === 'utf-8' && isUtf8(bytes)) || (codec === 'ascii' && isAscii(bytes))) return bytes.toString();
  const fault = new PyError('UnicodeDecodeError', `'${codec}' codec can't decode these bytes`);
  if (codec.startsWith('utf-16')) {
    if (bytes.length % 2 === 1) throw fault;
    const bigEndian = codec === 'utf-16-be' || (codec === 'utf-16' && bytes[0] === 0xfe && bytes[1] === 0xff);
    const text = (bigEndian ? Buffer.from(bytes).swap16() : bytes).toString('utf16le');
    return codec === 'utf-16' ? text.replace(/^\ufeff/, '') : text;
  }
  const replacement = substitute(errors, { replace: '\ufffd' }, fault);
  return codec === 'ascii'
    ? bytes.toString('latin1').replace(/\P{ASCII}/gu, replacement)
    : bytes.toString().replaceAll('\ufffd', replacement);
}
