import { Float, int, type Value } from '@brine/values';
import { readTimestamp } from '../timestamp.ts';

/** Python refuses longer decimal integers too; converting them takes quadratic time. */
const MAX_DIGITS = 4300;

/** Salt reads `0644` as 644, so that file modes survive. A signed `-0644` stays octal. */
export function withoutLeadingZeros(text: string): string {
  return /^0(?![bx])/.test(text) ? text.replace(/^0+/, '') || '0' : text;
}

function splitSign(text: string): [negative: boolean, magnitude: string] {
  const bare = text.replaceAll('_', '').trim();
  return [bare.startsWith('-'), bare.replace(/^[-+]/, '')];
}

function readInt(text: string): Value | undefined {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  const [negative, digits] = splitSign(text);
  const magnitude = readMagnitude(digits);
  return magnitude === undefined ? undefined : int(negative ? -magnitude : magnitude);
}

function readMagnitude(digits: string): bigint | undefined {
  if (/^0(?:b[01]+|o[0-7]+|x[\da-fA-F]+)$/.test(digits)) return BigInt(digits);
  if (/^0[0-7]*$/.test(digits)) return BigInt(`0o${digits}`);
  if (digits.length > MAX_DIGITS || !/^[1-9]\d*(?::\d+)*$/.test(digits)) return undefined;
  return digits.split(':').reduce((sum, part) => sum * 60n + BigInt(part), 0n);
}

function readFloat(text: string): Value | undefined {
  const [negative, digits] = splitSign(text.toLowerCase());
  if (/^\.?nan$/.test(digits)) return new Float(Number.NaN);
  const parts = /^(?:\.?inf|infinity)$/.test(digits) ? ['1e999'] : digits.split(':').reverse();
  if (!parts.every((part) => /^(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/.test(part))) return undefined;
  const magnitude = parts.reduce((sum, part, place) => sum + Number(part) * 60 ** place, 0);
  return new Float(negative ? -magnitude : magnitude);
}

function readBool(text: string): Value | undefined {
  if (/^(?:yes|true|on)$/i.test(text)) return true;
  return /^(?:no|false|off)$/i.test(text) ? false : undefined;
}

/** As Python decodes base64: characters outside the alphabet are skipped, and full padding ends the data. */
function readBinary(text: string): Value | undefined {
  if (/\P{ASCII}/u.test(text)) return undefined;
  let digits = '';
  for (const run of text.replace(/[^A-Za-z\d+/=]/g, '').match(/=+|[^=]+/g) ?? []) {
    const spare = digits.length % 4;
    if (!run.startsWith('=')) digits += run;
    else if (spare >= 2 && spare + run.length >= 4) return Buffer.from(digits, 'base64');
  }
  return digits.length % 4 === 0 ? Buffer.from(digits, 'base64') : undefined;
}

type Reader = (text: string) => Value | undefined;

/** The rules in which Salt's loader and PyYAML's own differ. */
export interface Dialect {
  /** Every type that a scalar may have. A reader gives undefined for text that is not of its type. */
  readonly readers: ReadonlyMap<string, Reader>;
  /** Whether a repeated key is an error. Otherwise the last one wins. */
  readonly uniqueKeys: boolean;
}

export const PYYAML: Dialect = {
  uniqueKeys: false,
  readers: new Map<string, Reader>([
    ['null', () => null],
    ['bool', readBool],
    ['int', readInt],
    ['float', readFloat],
    ['binary', readBinary],
    ['timestamp', readTimestamp],
  ]),
};

export const SALT: Dialect = {
  uniqueKeys: true,
  readers: new Map<string, Reader>([
    ...PYYAML.readers,
    ['int', (text) => readInt(withoutLeadingZeros(text))],
    ['binary', (text) => readBinary(text.padEnd(Math.ceil(text.length / 4) * 4, '='))],
    ['timestamp', (text) => text],
    ['python/unicode', (text) => text],
  ]),
};
