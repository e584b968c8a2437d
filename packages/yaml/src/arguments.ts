import { Dict, PySet, SourceError, type Value } from '@brine/values';
import { loadYaml } from './load/load.ts';

const KEYWORD = /^([\p{L}\p{Nl}\p{No}_][\p{L}\p{N}_.-]*)=(?!=)([^\n]*)\n?$/u;
const KWARG_MARK = '__kwarg__';

/** Text that YAML would spoil: blanks, lone indicators, `2024_01`, and anything with a tab or several lines. */
function staysText(text: string): boolean {
  const bare = text.replaceAll('\x85', ' ').trim();
  if (text === '|' || text === '!' || /[\t\r\n]/.test(text)) return true;
  return bare === '' || bare === '---' || bare === '...' || (bare.includes('_') && /^[\d_]+$/.test(bare));
}

/** The value of one command-line word: YAML where that is surely meant, otherwise the text as typed. */
export function parseArgument(text: string): Value {
  if (text === 'None') return null;
  if (staysText(text)) return text;
  let value: Value;
  try {
    value = loadYaml(text);
  } catch (error) {
    if (error instanceof SourceError) return text;
    throw error;
  }
  // YAML would drop the rest of the text as a comment.
  if (text.includes('#')) return value === null || typeof value === 'string' ? text : value;
  if (value instanceof Dict) return text.startsWith('{') ? value : text;
  if (Array.isArray(value)) return text.startsWith('[') ? value : text;
  return value instanceof Uint8Array || value instanceof PySet ? text : value;
}

export interface ParsedArguments {
  readonly args: Value[];
  readonly kwargs: Dict;
}

/**
 * Sorts words into positional and `name=value` arguments. A dict marked `__kwarg__` holds keyword arguments, and
 * other values pass through. The keywords named in `noParse` keep their text.
 */
export function parseArguments(
  words: readonly Value[],
  { noParse = [] }: { readonly noParse?: readonly string[] | undefined } = {},
): ParsedArguments {
  const args: Value[] = [];
  const kwargs = new Dict();
  for (const word of words) {
    if (typeof word === 'string') {
      const [, name, text = word] = KEYWORD.exec(word) ?? [];
      if (name === undefined) args.push(parseArgument(word));
      else kwargs.set(name, noParse.includes(name) ? text : parseArgument(text));
    } else if (word instanceof Dict && word.has(KWARG_MARK)) {
      const entries = word.copy();
      if (entries.pop(KWARG_MARK) === true) kwargs.update(entries);
      else args.push(entries);
    } else args.push(word);
  }
  return { args, kwargs };
}
