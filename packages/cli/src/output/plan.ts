import {
  compareText,
  Dict,
  dictAt,
  listAt,
  repr,
  sequenceItems,
  str,
  textAt,
  textsAt,
  truthy,
  type Value,
  visible,
} from '@brine/values';
import { ShapeError } from './shape.ts';
import type { Color, Style } from './style.ts';
import { nameSome } from './text.ts';

const LINE_COLORS: Readonly<Record<string, Color>> = { '+': 'GREEN', '-': 'RED', '@': 'CYAN' };

const isPlan = (value: Value): value is Dict => value instanceof Dict && listAt(value, 'states') !== undefined;
const statesOf = (plan: Dict): Dict[] => (listAt(plan, 'states') ?? []).filter((state) => state instanceof Dict);

/** What `state.plan` returned, by minion. Minions whose plans read the same are shown together. */
export function formatPlans(byMinion: Value, style: Style): string {
  if (!(byMinion instanceof Dict)) throw new ShapeError();
  const groups = new Map<string, { plan: Value; ids: string[] }>();
  for (const [id, plan] of byMinion) {
    const key = repr(isPlan(plan) ? statesOf(plan) : [null, plan]);
    if (!groups.get(key)?.ids.push(str(id))) groups.set(key, { plan, ids: [str(id)] });
  }
  // What needs a closer look comes last, where the terminal stops.
  const rank = (plan: Value): number => (isPlan(plan) ? Math.min(statesOf(plan).length, 1) : 2);
  const sorted = [...groups.values()].map(({ plan, ids }) => ({ plan, ids: ids.sort(compareText) }));
  sorted.sort(
    (a, b) => rank(a.plan) - rank(b.plan) || b.ids.length - a.ids.length || compareText(str(a.ids), str(b.ids)),
  );
  const writer = new PlanWriter(style);
  for (const { plan, ids } of sorted) writer.group(ids, plan);
  writer.close(byMinion.values());
  return writer.lines.join('\n');
}

class PlanWriter {
  readonly lines: string[] = [];
  private readonly style: Style;

  constructor(style: Style) {
    this.style = style;
  }

  group(ids: readonly string[], plan: Value): void {
    const who = ids.length === 1 ? `${ids[0]}:` : `${ids.length} minions (${nameSome(ids)}):`;
    if (isPlan(plan)) {
      const states = statesOf(plan);
      this.add(0, `${who} ${summaryOf(plan)}`, states.length === 0 ? 'GREEN' : 'LIGHT_YELLOW');
      for (const state of states) this.state(state);
    } else {
      this.add(0, `${who} no plan`, 'LIGHT_RED');
      for (const reason of sequenceItems(plan) ?? [plan]) this.add(4, str(reason), 'RED');
    }
    this.lines.push('');
  }

  close(plans: readonly Value[]): void {
    const made = plans.filter(isPlan);
    const changing = made.filter((plan) => statesOf(plan).length > 0);
    if (plans.length > 1) {
      const failing = changing.filter((plan) => statesOf(plan).some((state) => state.get('action') === 'fail')).length;
      const counts = [
        `${changing.length - failing} to change`,
        `${made.length - changing.length} unchanged`,
        failing > 0 && `${failing} would fail`,
        plans.length > made.length && `${plans.length - made.length} without a plan`,
      ];
      this.add(0, `${plans.length} minions: ${counts.filter(Boolean).join(', ')}.`);
    }
    const jid = changing[0] && textAt(changing[0], 'plan');
    if (jid) this.add(0, `To apply just this: state.apply plan=${jid}`);
  }

  private state(state: Dict): void {
    const [id, name, action, unknown] = [
      str(state.get('id') ?? ''),
      str(state.get('name') ?? ''),
      textAt(state, 'action'),
      textAt(state, 'unknown'),
    ];
    const [mark, color]: [string, Color] =
      action === 'fail' ? ['!', 'RED'] : unknown ? ['?', 'MAGENTA'] : ['~', 'YELLOW'];
    const place = textAt(state, 'sls');
    this.add(
      2,
      `${mark} ${id}: ${textAt(state, 'function')}${name === id ? '' : ` ${name}`}${place ? `  (${place})` : ''}`,
      color,
    );
    const comment = textAt(state, 'comment')?.trim();
    if (comment) this.add(6, comment, action === 'fail' ? 'RED' : undefined);
    const triggers = textsAt(state, 'triggered_by');
    if (triggers.length > 0)
      this.add(6, `Set off${state.has('listens') ? ', at the end of the run,' : ''} by: ${triggers.join(', ')}`);
    if (unknown) this.add(6, `Cannot be known: ${unknown}`, 'MAGENTA');
    this.changes(
      6,
      withDiffs(name, dictAt(state, 'changes') ?? new Dict(), dictAt(state, 'diffs') ?? new Dict()),
      name,
    );
  }

  /** A heading is not repeated: Salt nests a folder's changes under its path twice. */
  private changes(indent: number, changes: Dict, heading: string): void {
    for (const [key, value] of changes) {
      if (key === 'diff' && typeof value === 'string') this.diff(indent, value);
      else if (!(value instanceof Dict && truthy(value))) this.add(indent, `${str(key)}: ${str(value)}`);
      else if (key === heading) this.changes(indent, value, heading);
      else {
        this.add(indent, `${str(key)}:`);
        this.changes(indent + 2, value, str(key));
      }
    }
  }

  private diff(indent: number, diff: string): void {
    for (const line of diff.replace(/^--- ?\n\+\+\+ ?\n|\n$/g, '').split('\n'))
      this.add(indent, line, LINE_COLORS[line.charAt(0)]);
  }

  /** Nothing that a minion sends may hide or redraw a part of the plan. */
  private add(indent: number, text: string, color?: Color): void {
    for (const line of text.split('\n').map(visible))
      this.lines.push(' '.repeat(indent) + (color ? this.style.wrap(color, line) : line));
  }
}

/** A package that is to be installed is a change, though its version may be unknown. */
function summaryOf(plan: Dict): string {
  const having = (action: string): Dict[] => statesOf(plan).filter((state) => state.get('action') === action);
  const [changing, unsure, failing] = [having('change'), having('none'), having('fail')];
  const vague = changing.filter((state) => state.has('unknown')).length;
  const parts = [
    changing.length > 0 && `${changing.length} to change${vague > 0 ? ` (${vague} not known in full)` : ''}`,
    unsure.length > 0 && `${unsure.length} may change`,
    failing.length > 0 && `${failing.length} would fail`,
  ];
  return parts.filter(Boolean).join(', ') || 'no changes';
}

/** Puts each whole diff where the changes speak of its file. */
function withDiffs(name: string, changes: Dict, diffs: Dict): Dict {
  const merged = changes.copy();
  for (const [path, diff] of diffs) {
    if (path === name) merged.set('diff', diff);
    else if (dictAt(merged, path) || !merged.has(path))
      merged.set(path, new Dict([...(dictAt(merged, path) ?? []), ['diff', diff]]));
  }
  return merged;
}
