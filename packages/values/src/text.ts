import { isUtf8 } from 'node:buffer';
import type { Bytes } from './model.ts';

/** A Buffer over the same memory. */
export function asBuffer(bytes: Bytes): Buffer {
  return Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function toBytes(data: string | Bytes): Buffer {
  return typeof data === 'string' ? Buffer.from(data) : asBuffer(data);
}

/** Salt's rule for data of unknown kind: text if it is valid UTF-8, otherwise bytes. */
export function textOrBytes(bytes: Bytes): string | Bytes {
  return isUtf8(bytes) ? asBuffer(bytes).toString() : bytes;
}

/** One line in which each control character but the tab, and each that reorders text, is spelled out. */
export function visible(text: string): string {
  return text.replace(/(?!\t)[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, (char) => {
    const code = char.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code.padStart(4, '0')}` : `\\x${code.padStart(2, '0')}`;
  });
}
