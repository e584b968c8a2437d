import { Dict, dictAt, isInt, prettyRepr, splitLines, str, stripEnd, textAt, truthy, type Value } from '@brine/values';
import { formatNested } from '../nested.ts';
import { expectDict } from '../shape.ts';
import type { Color, Style } from '../style.ts';
import { readable, spaces } from '../text.ts';
import { COMPRESSED_CHANGES, compressIds } from './compress.ts';
import { formatFull, formatTerse, VALUE_COLUMN } from './entry.ts';
import { chooseLayout, namesById } from './layout.ts';
import { readResult, runNumber, type StateResult } from './result.ts';
import { formatSummary } from './summary.ts';

interface Section {
  readonly text: string;
  readonly changed: boolean;
}

interface HostBody {
  readonly lines: string[];
  readonly color: Color;
  readonly changed: boolean;
}

const ORCHESTRATIONS = ['state.orch', 'state.orchestrate', 'state.sls'];
const UNORDERED =
  'The State execution failed to record the order in which all states were executed. The state return missing data is:';

/** State results by host. An orchestration's results hold further reports, which are shown indented. */
export class HighstateReport {
  private readonly opts: Dict;
  private readonly style: Style;
  private readonly depth: number;

  constructor(opts: Dict, style: Style, depth = 1) {
    this.opts = opts;
    this.style = style;
    this.depth = depth;
  }

  format(data: Value): string {
    const hosts = unwrap(data);
    if (typeof hosts === 'string' || hosts === null) return this.style.safe(str(hosts));
    const entries = [...expectDict(hosts)];
    const isOrchestration = entries.filter(([host]) => str(host).endsWith('_master')).length === 1;
    const compress = truthy(this.opts.get('state_compress_ids'));
    return entries
      .filter(([host]) => !(isOrchestration && host === 'retcode'))
      .map(([host, results]) => this.host(readable(host), results, compress).text)
      .join('\n');
  }

  private host(name: string, data: Value, compress: boolean): Section {
    const { lines, color, changed } = data instanceof Dict ? this.states(name, data, compress) : this.message(data);
    return { text: [this.style.paint(color, `${name}:`), ...lines].join('\n'), changed };
  }

  /** What a minion returns in place of results: the compiler's errors, or plain text. */
  private message(data: Value): HostBody {
    if (Array.isArray(data)) {
      const errors = data.map((error) => this.style.paint('LIGHT_RED', `----------\n    ${readable(error)}`));
      const heading = `    ${this.style.wrap('LIGHT_RED', 'Data failed to compile:')}`;
      return { lines: [heading, ...errors], color: 'LIGHT_RED', changed: false };
    }
    const shown = typeof data === 'string' || typeof data === 'boolean' || isInt(data);
    if (!shown) return { lines: [], color: 'GREEN', changed: false };
    const lines = splitLines(str(data)).map((line) => this.style.paint('GREEN', `    ${line}`));
    return { lines, color: 'CYAN', changed: true };
  }

  private states(host: string, data: Dict, compress: boolean): HostBody {
    const { opts, style } = this;
    const states = readResults(data, compress);
    const lines = unorderedResults(data).flatMap((fields) => [UNORDERED, prettyRepr(fields)]);
    const tally = { states, changed: 0, warned: 0 };
    let hostColor: Color = 'GREEN';
    for (const state of states) {
      const changes = this.changes(state);
      if (changes.changed) tally.changed += changeCount(state);
      const layout = chooseLayout(state, changes.changed, opts);
      const color = colorOf(state, changes.changed);
      if (state.result === false || state.result === null) hostColor = color;
      const named = namesById(opts) ? { ...state, name: state.id } : state;
      if (layout === 'terse') lines.push(formatTerse(named, color, opts, style));
      if (layout !== 'full') continue;
      lines.push(...formatFull(named, color, changes.text, opts, style));
      if (state.fields.has('warnings')) tally.warned++;
    }
    return {
      lines: [...lines, ...formatSummary(host, tally, opts, style)],
      color: hostColor,
      changed: tally.changed > 0,
    };
  }

  private changes({ changes, fields }: StateResult): Section {
    const { opts, style, depth } = this;
    if (ORCHESTRATIONS.includes(textAt(fields, 'name') ?? '')) {
      const report = new HighstateReport(opts, style, depth + 1).format(changes);
      const margin = spaces(VALUE_COLUMN * depth);
      return { text: margin + `\n${report}`.replaceAll('\n', `\n${margin}`), changed: true };
    }
    if (!truthy(changes)) return { text: '', changed: false };
    if (!(changes instanceof Dict)) return { text: style.safe(`Invalid Changes data: ${str(changes)}`), changed: true };
    if (changes.get('out') !== 'highstate' || (changes.get('ret') ?? null) === null) {
      return { text: `\n${stripEnd(formatNested(changes, style, VALUE_COLUMN))}`, changed: true };
    }
    const inner = new HighstateReport(opts, style);
    const hosts = [...expectDict(changes.get('ret'))].map(([host, data]) => inner.host(readable(host), data, false));
    const lines = hosts.flatMap(({ text }) => splitLines(text)).map((line) => `\n${spaces(VALUE_COLUMN)}${line}`);
    return { text: lines.join(''), changed: hosts.some(({ changed }) => changed) };
  }
}

/** Runners and the job cache wrap results in `return` and `data`. */
function unwrap(data: Value): Value {
  let inner = data;
  for (const key of ['return', 'data']) {
    if (inner instanceof Dict && inner.has(key)) inner = inner.get(key) as Value;
  }
  const [only] = inner instanceof Dict && inner.size === 1 ? inner.values() : [];
  if (!(only instanceof Dict && only.has('jid') && only.has('fun'))) return inner;
  return expectDict(only.get('return') ?? new Dict()).get('data') ?? inner;
}

function readResults(data: Dict, compress: boolean): StateResult[] {
  const states = [...data].flatMap(([tag, fields]) =>
    fields instanceof Dict && fields.has('result') ? [readResult(tag, fields)] : [],
  );
  return (compress ? compressIds(states) : states).toSorted((a, b) => runNumber(a) - runNumber(b));
}

function unorderedResults(data: Dict): Value[] {
  const isUnordered = (fields: Value): boolean =>
    fields instanceof Dict && fields.size > 0 && !fields.has('__run_num__');
  return [...data].flatMap(([tag, fields]) => (tag !== 'changes' && isUnordered(fields) ? [fields] : [])).reverse();
}

function changeCount({ changes, count }: StateResult): number {
  return (count > 1 && changes instanceof Dict && dictAt(changes, COMPRESSED_CHANGES)?.size) || 1;
}

function colorOf({ result }: StateResult, changed: boolean): Color {
  if (result === false) return 'RED';
  if (result === null) return 'LIGHT_YELLOW';
  return changed ? 'CYAN' : 'GREEN';
}
