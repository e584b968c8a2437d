import { Dict, PySet, SourceError, sequenceItems, splitLines, str, textAt, truthy, type Value } from '@brine/values';
import { quoteShell } from '../shell-quote.ts';
import { checkOptions, type Serializer, serializationError } from './serializer.ts';

const OPTIONS = ['separator', 'quoting', 'line_ending'];

/** Lines of `KEY=value`, as in an environment file. */
export const keyValueSerializer: Serializer = {
  serialize(value, options) {
    checkOptions('keyvalue', options, OPTIONS);
    const show = (item: Value): string => (truthy(options.get('quoting')) ? quoteShell(str(item)) : str(item));
    const lines = pairsOf(value).map(([key, item]) => str(key) + (textAt(options, 'separator') ?? '=') + show(item));
    return lines.join(textAt(options, 'line_ending') ?? '\n');
  },

  deserialize(text, options, file = '<keyvalue>') {
    checkOptions('keyvalue', options, OPTIONS);
    const separator = textAt(options, 'separator') ?? '=';
    const result = new Dict();
    for (const [index, line] of splitLines(text).entries()) {
      const at = line.indexOf(separator);
      if (at < 0) throw new SourceError(`The line has no '${separator}'`, { file, line: index + 1, column: 1 });
      const item = line.slice(at + separator.length);
      result.set(line.slice(0, at), options.get('quoting') === false ? item.replace(/^(['"])(.*)\1$/, '$2') : item);
    }
    return result;
  },
};

function pairsOf(value: Value): (readonly [Value, Value])[] {
  if (value instanceof Dict) return [...value];
  const items = value instanceof PySet ? [...value] : sequenceItems(value);
  if (!items) throw serializationError('Input validation failed. Iterable required.');
  return items.map((item) => {
    const pair = sequenceItems(item);
    if (pair?.length !== 2) throw serializationError('Each item of the list must be a key and a value');
    return pair as [Value, Value];
  });
}
