import { codePointLength, Dict, numberAt, sequenceItems, textAt, truthy, typeName, type Value } from '@brine/values';
import { ShapeError } from './shape.ts';
import type { Style } from './style.ts';
import { readable, sortedEntries, spaces } from './text.ts';

function tableSettings(opts: Dict) {
  const text = (name: string): string | undefined => textAt(opts, `out.table.${name}`);
  return {
    indent: numberAt(opts, 'out.table.nested_indent') ?? 0,
    rowsKey: text('rows_key'),
    labelsKey: text('labels_key'),
    title: text('title'),
    hasHeader: truthy(opts.get('out.table.has_header') ?? true),
    separateRows: truthy(opts.get('out.table.separate_rows') ?? true),
    rule: text('row_delimiter') ?? '-',
    delimiter: text('delim') ?? ' | ',
    prefix: text('prefix') ?? '| ',
    suffix: text('suffix') ?? ' |',
    justify: text('justify')?.toLowerCase() ?? 'center',
    width: numberAt(opts, 'out.table.width') ?? 50,
  };
}

type Settings = ReturnType<typeof tableSettings>;

/** Draws each list in the data as a table, under the keys that lead to it. Other values are left out. */
export function formatTable(data: Value, opts: Dict, style: Style): string {
  const settings = tableSettings(opts);
  const { rowsKey, labelsKey, title } = settings;

  const visit = (value: Value, indent: number, labels?: Value): string[] => {
    const rows = sequenceItems(value);
    if (rows) return drawTable(rows, labels, settings, style).map((line) => spaces(indent + 4) + line);
    if (!(value instanceof Dict)) return [];
    const margin = spaces(indent);
    const within = (item: Value): string[] =>
      sequenceItems(item) ? visit(item, indent, value.get(labelsKey ?? null)) : visit(item, indent + 4);
    if (rowsKey && value.has(rowsKey)) return within(value.get(rowsKey) as Value);
    return sortedEntries(value).flatMap(([key, item]) => {
      if (rowsKey) return item instanceof Dict ? visit(item, indent) : [];
      const heading = `${margin}${style.paint('DARK_GRAY', readable(key))}:`;
      return [heading, margin + style.wrap('DARK_GRAY', '----------'), ...within(item)];
    });
  };

  const heading = title && rowsKey ? [`${spaces(settings.indent)}${title}${style.wrap('WHITE', '')}\n`] : [];
  return [...heading, ...visit(data, settings.indent)].join('\n');
}

function drawTable(rows: readonly Value[], labels: Value | undefined, settings: Settings, style: Style): string[] {
  const first = rows[0];
  if (first === undefined || rows.some((row) => typeName(row) !== typeName(first))) return [];
  const header = headerCells(first, labels);
  const grid = [...(header ? [header] : []), ...rows.map(cellsOf)].map((cells) =>
    cells.map((cell) => wrapCell(style.safe(cell), settings.width)),
  );
  const widths: number[] = [];
  for (const cells of grid) {
    for (const [column, lines] of cells.entries()) {
      widths[column] = lines.reduce((most, line) => Math.max(most, codePointLength(line)), widths[column] ?? 0);
    }
  }
  const join = (cells: string[]): string => settings.prefix + cells.join(settings.delimiter) + settings.suffix;
  const rule = style.wrap('LIGHT_GRAY', settings.rule.repeat(codePointLength(join(widths.map(spaces)))));
  const body = grid.flatMap((cells, index) => {
    const lines = Array.from({ length: Math.max(...cells.map((cell) => cell.length)) }, (_, line) =>
      style.wrap('WHITE', join(widths.map((width, column) => align(cells[column]?.[line] ?? '', width, settings)))),
    );
    return settings.separateRows || (index === 0 && header && settings.hasHeader) ? [...lines, rule] : lines;
  });
  return settings.separateRows ? [rule, ...body] : body;
}

function headerCells(firstRow: Value, labels: Value | undefined): string[] | undefined {
  if (truthy(labels)) return cellsOf(labels as Value);
  if (!(firstRow instanceof Dict)) return undefined;
  const capitalize = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1).toLowerCase();
  return sortedEntries(firstRow).map(([key]) =>
    readable(key)
      .replaceAll('_', ' ')
      .replace(/\p{L}+/gu, capitalize),
  );
}

function cellsOf(row: Value): string[] {
  const cells =
    row instanceof Dict ? sortedEntries(row).map(([, item]) => readable(item)) : (sequenceItems(row) ?? [row]);
  if (cells.length === 0 || !cells.every((cell) => typeof cell === 'string')) throw new ShapeError();
  return [...cells];
}

/** Breaks at spaces only, so a long word widens its column. */
function wrapCell(text: string, width: number): string[] {
  return text.split('\n').flatMap((paragraph) => {
    const lines: string[] = [];
    for (const word of paragraph.split(' ')) {
      const last = lines.at(-1);
      if (last === undefined || codePointLength(last + word) >= width) lines.push(word);
      else lines[lines.length - 1] = `${last} ${word}`;
    }
    return lines;
  });
}

function align(text: string, width: number, { justify }: Settings): string {
  const spare = width - codePointLength(text);
  // Python puts an odd space on the left only when the width is odd too.
  let left = Math.floor(spare / 2) + (spare & width & 1);
  if (justify !== 'center') left = justify === 'right' ? spare : 0;
  return spaces(left) + text + spaces(spare - left);
}
