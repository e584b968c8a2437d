import { Dict, numeric, repr, sequenceItems, splitLines, str, type Value } from '@brine/values';
import type { Style } from './style.ts';
import { readable, sortedEntries, spaces } from './text.ts';

/** Salt's default layout: an indented tree. The structure of a failed return is drawn in red. */
export function formatNested(data: Value, style: Style, baseIndent = 0, failed = false): string {
  const lines: string[] = [];
  const keyColor = failed ? 'RED' : 'CYAN';

  const add = (value: Value, indent: number, bullet: string): void => {
    const margin = spaces(indent);
    const items = sequenceItems(value);
    if (value instanceof Dict) {
      if (indent > 0) lines.push(margin + style.wrap(keyColor, '----------'));
      for (const [key, item] of sortedEntries(value)) {
        lines.push(`${margin}${style.paint(keyColor, str(key))}:`);
        add(item, indent + 4, '');
      }
    } else if (items) {
      for (const item of items) {
        const isContainer = item instanceof Dict || sequenceItems(item) !== undefined;
        if (isContainer) lines.push(margin + style.wrap(failed ? 'RED' : 'GREEN', '|_'));
        add(item, isContainer ? indent + 2 : indent, '- ');
      }
    } else if (value === null || numeric(value) !== undefined) {
      lines.push(margin + style.wrap('LIGHT_YELLOW', bullet + repr(value)));
    } else {
      for (const [index, line] of splitLines(readable(value)).entries()) {
        lines.push(margin + style.paint('GREEN', (index === 0 ? bullet : spaces(bullet.length)) + line));
      }
    }
  };

  add(data, baseIndent, '');
  return lines.join('\n');
}
