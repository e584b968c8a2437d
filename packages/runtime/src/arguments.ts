import { Dict, type Value } from '@brine/values';
import { parseArguments } from '@brine/yaml';

/**
 * Separates a publication's arguments. Keywords come as a dict marked `__kwarg__`, or as `key=value` text.
 * Other text was parsed by the sender, and stays as it is.
 */
export function splitArguments(words: readonly Value[]): { args: Value[]; kwargs: Dict } {
  const args: Value[] = [];
  const kwargs = new Dict();
  for (const word of words) {
    const keywords = keywordsIn(word);
    if (keywords) kwargs.update(keywords);
    else args.push(word);
  }
  kwargs.delete('__kwarg__');
  return { args, kwargs };
}

function keywordsIn(word: Value): Dict | undefined {
  if (word instanceof Dict) return word.get('__kwarg__') === true ? word : undefined;
  const parsed = typeof word === 'string' && word.includes('=') ? parseArguments([word]).kwargs : undefined;
  return parsed?.size ? parsed : undefined;
}
