import { PyError } from '@brine/values';

const PIECE = /([ \t\r\n]+)|([^ \t\r\n'"\\]+)|\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"|(.)/gs;

/** Python's `shlex.split`: quotes and backslashes group words, and nothing is expanded. */
export function splitShellWords(text: string): string[] {
  const words: string[] = [];
  let inWord = false;
  for (const [, space, bare, escaped, single, double, stray] of text.matchAll(PIECE)) {
    if (stray) throw new PyError('ValueError', stray === '\\' ? 'No escaped character' : 'No closing quotation');
    const piece = bare ?? escaped ?? single ?? double?.replace(/\\(["\\])/g, '$1');
    if (piece !== undefined) words.push(inWord ? words.pop() + piece : piece);
    inWord = space === undefined;
  }
  return words;
}
