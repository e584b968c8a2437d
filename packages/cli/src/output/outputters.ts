import { type Dict, numberAt, str, stripEnd, textAt, type Value } from '@brine/values';
import { printError } from '../command/streams.ts';
import { formatNested } from './nested.ts';
import { Style } from './style.ts';

interface Request {
  readonly opts: Dict;
  readonly style: Style;
  readonly retcode: number;
}

/** Gives undefined for data of a shape that it cannot show, which is then shown nested. */
type Outputter = (data: Value, request: Request) => string | undefined;

const nested = (data: Value, { opts, style, retcode }: Request): string =>
  formatNested(data, style, numberAt(opts, 'nested_indent'), retcode !== 0);

const OUTPUTTERS = new Map<string, Outputter>([
  ['nested', nested],
  ['raw', str],
  ['quiet', () => ''],
]);

const MACHINE_READABLE = ['json', 'yaml', 'raw', 'pprint', 'newline_values_only', 'quiet'];

export function isMachineReadable(opts: Dict): boolean {
  return MACHINE_READABLE.includes(textAt(opts, 'output') ?? '');
}

/** The text that `display` shows, without a final newline. */
export function formatOutput(data: Value, preferred: string | undefined, opts: Dict, retcode = 0): string {
  const chosen = textAt(opts, 'output');
  // As in Salt, `--out=highstate` does not apply to data that asks for another outputter.
  const name = (chosen === 'highstate' ? undefined : chosen) || preferred || 'nested';
  const request = { opts, style: new Style(opts), retcode };
  const outputter = OUTPUTTERS.get(name);
  if (!outputter && name !== 'grains') {
    printError(`[ERROR   ] Invalid outputter ${request.style.safe(name)} specified, fall back to nested`);
  }
  return stripEnd(outputter?.(data, request) ?? nested(data, request));
}
