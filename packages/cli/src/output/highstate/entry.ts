import { braceFormat, codePointLength, Dict, sequenceItems, str, textAt, truthy, wrapText } from '@brine/values';
import type { Color, Style } from '../style.ts';
import { spaces } from '../text.ts';
import type { StateResult } from './result.ts';

/** The column where values start in the full layout. */
export const VALUE_COLUMN = 14;
const WARNING_WIDTH = 80 - VALUE_COLUMN;

/** A state in the full layout. `changes` is already laid out. */
export function formatFull(state: StateResult, color: Color, changes: string, opts: Dict, style: Style): string[] {
  const { fields } = state;
  const row = (label: string, text: string): string => `    ${style.paint(color, `${label.padStart(8)}: ${text}`)}`;
  const lines = [
    style.wrap(color, '----------'),
    row('ID', state.id),
    row('Function', `${state.module}.${state.function}`),
  ];
  if (state.name !== state.id) lines.push(row('Name', state.name));
  lines.push(row('Result', str(state.result)), row('Comment', comment(fields)));
  const times = timing(fields, opts);
  if (times) lines.push(row('Started', times.started), row('Duration', times.duration && `${times.duration} ms`));
  lines.push(style.wrap(color, `     Changes:   ${changes}`));
  if (fields.has('warnings')) {
    const text = wrapText(warnings(fields), { width: WARNING_WIDTH }).join(`\n${spaces(VALUE_COLUMN)}`);
    lines.push(`   ${style.paint('LIGHT_RED', ` Warnings: ${text.trimStart()}`)}`);
  }
  return lines;
}

function comment(fields: Dict): string {
  const text = str(fields.has('comment') ? (fields.get('comment') ?? null) : '')
    .trim()
    .replaceAll('\n', `\n${spaces(VALUE_COLUMN)}`);
  const data = fields.get('data');
  if (data === undefined) return text;
  if (data instanceof Dict) return text + [...data].map(([key, item]) => `\n\t\t${str(key)}: ${str(item)}`).join('');
  return [text, ...(sequenceItems(data) ?? [data]).map(str)].join(' ');
}

function warnings(fields: Dict): string {
  const value = fields.get('warnings') ?? [];
  return (sequenceItems(value) ?? [value]).map(str).join('\n');
}

function timing(fields: Dict, opts: Dict): { started: string; duration: string } | undefined {
  const [started, duration = ''] = [fields.get('start_time'), fields.get('duration')];
  if (started === undefined || !truthy(opts.get('state_output_profile'))) return undefined;
  return { started: str(started), duration: str(duration) };
}

/** A state on one line, in the layout that `state_tabular` chooses. */
export function formatTerse(state: StateResult, color: Color, opts: Dict, style: Style): string {
  const { fields, module, name } = state;
  const verdict = verdictOf(state);
  const custom = textAt(opts, 'state_tabular');
  if (custom !== undefined) {
    const safeFields = new Dict(
      [...fields].map(([key, item]) => [key, typeof item === 'string' ? style.safe(item) : item]),
    );
    const words = [name, module, state.function, verdict].map((word) => style.safe(word));
    return braceFormat(custom, [style.code(color), ...words, style.code('ENDC'), safeFields]);
  }
  const warned = fields.has('warnings') ? style.paint('LIGHT_RED', `Warnings:\n${warnings(fields)}`) : '';
  const times = timing(fields, opts);
  if (opts.get('state_tabular') === true) {
    const start = times ? `${times.started} [${times.duration.padStart(7)} ms] ` : '';
    const call = `${spaces(10 - codePointLength(module))}${module}.${state.function.padEnd(10)}`;
    return `${warned && `${warned}\n`}${style.paint(color, `${start}${call} ${verdict.padEnd(7)}   Name: ${name}`)}`;
  }
  const end = times ? ` - Started: ${times.started} - Duration: ${times.duration} ms` : '';
  return `${warned} ${style.paint(color, ` Name: ${name} - Function: ${module}.${state.function} - Result: ${verdict}${end}`)}`;
}

function verdictOf({ result, changes }: StateResult): string {
  if (result === false) return 'Failed';
  if (result === null) return 'Differs';
  return truthy(changes) ? 'Changed' : 'Clean';
}
