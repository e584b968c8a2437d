import { Dict, Float, formatValue, numberAt, reprFloat, roundFloat, truthy, type Value } from '@brine/values';
import type { Style } from '../style.ts';
import { duration, type StateResult } from './result.ts';

export interface Tally {
  readonly states: readonly StateResult[];
  readonly changed: number;
  readonly warned: number;
}

const LABEL_WIDTH = 'Succeeded: '.length;

/** The counts that close a host's report. */
export function formatSummary(host: string, { states, changed, warned }: Tally, opts: Dict, style: Style): string[] {
  const byResult = new Dict();
  const countOf = (result: Value): number => numberAt(byResult, result) ?? 0;
  for (const { result, count } of states) byResult.set(result, countOf(result) + count);
  const total = states.reduce((sum, state) => sum + state.count, 0);
  const [pending, failed] = [countOf(null), countOf(false)];
  const succeeded = countOf(true) + pending;
  const largest = Math.max(warned, ...byResult.keys().map(countOf));
  const width = LABEL_WIDTH + (total === 0 ? 0 : String(largest).length);
  const rule = '-'.repeat(width);
  const row = (label: string, value: string | number): string =>
    `${label}: ${String(value).padStart(width - label.length - 2)}`;
  const percent = (count: number): string => reprFloat(roundFloat((count / total) * 100, 2));
  const failureColor = failed > 0 ? 'RED' : 'CYAN';

  const notes = [];
  if (pending > 0) notes.push(style.wrap('LIGHT_YELLOW', `unchanged=${pending}`));
  if (changed > 0) notes.push(style.wrap('GREEN', `changed=${changed}`));
  const lines = [
    style.paint('CYAN', `\nSummary for ${host}\n${rule}`),
    style.wrap('GREEN', row('Succeeded', succeeded)) + (notes.length > 0 ? ` (${notes.join(', ')})` : ''),
    style.wrap(failureColor, row('Failed', failed)),
  ];
  if (truthy(opts.get('state_output_pct')) && total > 0) {
    lines.push(style.wrap('GREEN', row('Success %', percent(succeeded))));
    lines.push(style.wrap(failureColor, row('Failure %', percent(failed))));
  }
  if (warned > 0) lines.push(style.wrap('LIGHT_RED', row('Warnings', warned)));
  lines.push(style.wrap('CYAN', `${rule}\nTotal states run: ${String(total).padStart(width - 7)}`));
  if (truthy(opts.get('state_output_profile'))) lines.push(style.wrap('CYAN', runTime(states, width - 5)));
  return lines;
}

/** Parallel states overlap, so only the longest of them counts. */
function runTime(states: readonly StateResult[], width: number): string {
  let [serial, parallel] = [0, 0];
  for (const state of states) {
    if (state.fields.has('__parallel__')) parallel = Math.max(parallel, duration(state));
    else serial += duration(state);
  }
  const total = serial + parallel;
  const [amount, unit] = total > 999 ? [total / 1000, 's'] : [total, 'ms'];
  return `Total run time: ${formatValue(new Float(amount), '.3f').padStart(width)} ${unit}`;
}
