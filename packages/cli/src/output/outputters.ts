import {
  type Dict,
  dumpJson,
  numberAt,
  PyError,
  prettyRepr,
  repr,
  str,
  stripEnd,
  textAt,
  type Value,
} from '@brine/values';
import { dumpYamlForOutputter } from '@brine/yaml';
import { printError } from '../command/streams.ts';
import { formatCheck } from './check.ts';
import { formatDrift } from './drift.ts';
import { formatExplanations } from './explain.ts';
import { formatFailures, formatHealth } from './health.ts';
import { HighstateReport } from './highstate/report.ts';
import { formatNested } from './nested.ts';
import { formatPlans } from './plan.ts';
import { ShapeError } from './shape.ts';
import { formatKeys, formatNoReturn, formatText, formatValuesOnly } from './simple.ts';
import { Style } from './style.ts';
import { formatTable } from './table.ts';

interface Request {
  readonly opts: Dict;
  readonly style: Style;
  readonly retcode: number;
}

type Outputter = (data: Value, request: Request) => string;

const nested: Outputter = (data, { opts, style, retcode }) =>
  formatNested(data, style, numberAt(opts, 'nested_indent'), retcode !== 0);

const json: Outputter = (data, { opts }) => {
  const spaces = numberAt(opts, 'output_indent') ?? 4;
  const sortKeys = opts.get('output_indent') === 'pretty';
  return dumpJson(data, { indent: spaces < 0 ? null : spaces, sortKeys, ensureAscii: false, default: repr });
};

const OUTPUTTERS = new Map<string, Outputter>([
  ['nested', nested],
  ['grains', nested],
  ['highstate', (data, { opts, style }) => new HighstateReport(opts, style).format(data)],
  ['json', json],
  ['yaml', (data, { opts }) => dumpYamlForOutputter(data, numberAt(opts, 'output_indent'))],
  ['txt', formatText],
  ['text', formatText],
  ['raw', str],
  ['pprint', (data, { opts }) => prettyRepr(data, { indent: Math.max(1, numberAt(opts, 'output_indent') ?? 1) })],
  ['table', (data, { opts, style }) => formatTable(data, opts, style)],
  ['key', (data, { style }) => formatKeys(data, style)],
  ['no_return', (data, { style }) => formatNoReturn(data, style)],
  ['newline_values_only', formatValuesOnly],
  ['health', (data, { style }) => formatHealth(data, style)],
  ['explain', (data, { style }) => formatExplanations(data, style)],
  ['failures', (data, { style }) => formatFailures(data, style)],
  ['check', (data, { style }) => formatCheck(data, style)],
  ['plan', (data, { style }) => formatPlans(data, style)],
  ['drift', (data, { style }) => formatDrift(data, style)],
  ['quiet', () => ''],
]);

export const outputterNames = (): string[] => [...OUTPUTTERS.keys()];

const VERBATIM = ['txt', 'text', 'raw', 'newline_values_only'];
const MACHINE_READABLE = ['json', 'yaml', 'raw', 'pprint', 'newline_values_only', 'quiet'];

export function isMachineReadable(opts: Dict): boolean {
  return MACHINE_READABLE.includes(textAt(opts, 'output') ?? '');
}

/** The text that `display` shows, without a final newline. */
export function formatOutput(data: Value, preferred: string | undefined, opts: Dict, retcode = 0): string {
  // As in Salt, `--out=highstate` applies only to data that asks for it.
  const chosen = textAt(opts, 'output')?.replace(/^highstate$/, '');
  const name = chosen || preferred || 'nested';
  const style = new Style(opts);
  const request = { opts, style, retcode };
  const outputter = OUTPUTTERS.get(name);
  if (!outputter) printError(`[ERROR   ] Invalid outputter ${style.safe(name)} specified, fall back to nested`);
  try {
    const text = stripEnd((outputter ?? nested)(data, request));
    // Only the operator may choose to see escape sequences as they are.
    return !chosen && VERBATIM.includes(name) ? style.safe(text) : text;
  } catch (error) {
    // One minion's odd return must not cost the others theirs.
    if (error instanceof PyError) printError(style.safe(`[ERROR   ] The ${name} outputter failed: ${error.message}`));
    else if (!(error instanceof ShapeError)) throw error;
    return stripEnd(nested(data, request));
  }
}
