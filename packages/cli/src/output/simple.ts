import { Dict, prettyRepr, sequenceItems, splitLines, str, type Value } from '@brine/values';
import { expectDict, ShapeError } from './shape.ts';
import type { Color, Style } from './style.ts';
import { sortedEntries, spaces } from './text.ts';

/** Each line of each value, after its key. */
export function formatText(data: Value): string {
  if (!(data instanceof Dict)) return typeof data === 'string' ? data : prettyRepr(data);
  const linesOf = (value: Value): string[] => (typeof value === 'string' ? splitLines(value) : [str(value)]);
  return [...data].flatMap(([key, value]) => linesOf(value).map((line) => `${str(key)}: ${line}`)).join('\n');
}

export function formatValuesOnly(data: Value): string {
  return expectDict(data).values().flat().map(str).join('\n');
}

/** The notice about a minion that stayed silent. */
export function formatNoReturn(data: Value, style: Style, indent = 0): string {
  const line = (color: Color, text: string): string => style.paint(color, spaces(indent) + text);
  if (typeof data === 'string')
    return data
      .split('\n')
      .map((text) => `${line('RED', text)}\n`)
      .join('');
  if (!(data instanceof Dict)) return '';
  return sortedEntries(data)
    .map(([key, value]) => `${line('CYAN', str(key))}:\n${formatNoReturn(value, style, indent + 4)}`)
    .join('');
}

const KEY_SECTIONS = new Map<Value, [title: string, titleColor: Color, color: Color]>([
  ['local', ['Local Keys:', 'LIGHT_MAGENTA', 'MAGENTA']],
  ['minions', ['Accepted Keys:', 'LIGHT_GREEN', 'GREEN']],
  ['minions_denied', ['Denied Keys:', 'LIGHT_MAGENTA', 'MAGENTA']],
  ['minions_pre', ['Unaccepted Keys:', 'LIGHT_RED', 'RED']],
  ['minions_rejected', ['Rejected Keys:', 'LIGHT_BLUE', 'BLUE']],
]);

/** Keys by their folder: lists of ids, or ids with a fingerprint or a PEM each. */
export function formatKeys(data: Value, style: Style): string {
  const sections = sortedEntries(expectDict(data)).flatMap(([folder, keys]) => {
    const section = KEY_SECTIONS.get(folder);
    if (!section) throw new ShapeError();
    const [title, titleColor, color] = section;
    const ids = sequenceItems(keys);
    const rows = sortedEntries(ids ? new Dict(ids.map((id) => [str(id), null])) : expectDict(keys));
    const lines = rows.map(([id, detail]) => style.paint(color, ids ? str(id) : `${str(id)}:  ${str(detail)}`));
    return [style.wrap(titleColor, title), ...lines];
  });
  return sections.join('\n');
}
