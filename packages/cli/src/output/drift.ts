import { Dict, dictAt, listAt, numberAt, str, textAt, type Value, visible } from '@brine/values';
import { timeAt } from './health.ts';
import { ShapeError } from './shape.ts';
import type { Color, Style } from './style.ts';

const STATUSES: Readonly<Record<string, readonly [words: string, color: Color]>> = {
  drifted: ['drifted', 'YELLOW'],
  error: ['cannot plan', 'RED'],
  in_sync: ['in sync', 'GREEN'],
  unchecked: ['not checked', 'LIGHT_GRAY'],
};

/** What `drift.report` returns. */
export function formatDrift(report: Value, style: Style): string {
  const [counts, minions] = report instanceof Dict ? [dictAt(report, 'counts'), dictAt(report, 'minions')] : [];
  if (!counts || !minions) throw new ShapeError();
  const totals = Object.entries(STATUSES).map(([status, [words]]) => `${numberAt(counts, status)} ${words}`);
  const isScheduled = (report as Dict).get('interval') !== null;
  return [
    ...[...minions].map(([id, record]) => describe(str(id), record as Dict, style)),
    `Minions: ${totals.join(', ')}.`,
    ...(isScheduled
      ? []
      : ["No checks are scheduled: set `drift` in the master's config, or run `salt '*' state.plan`."]),
  ].join('\n');
}

function describe(id: string, record: Dict, style: Style): string {
  const [words, color] = STATUSES[textAt(record, 'status') ?? ''] ?? ['', 'RED'];
  const times = record.has('since')
    ? ` since ${timeAt(record, 'since')} (checked ${timeAt(record, 'checked')}, job ${textAt(record, 'jid')})`
    : '';
  const states = (listAt(record, 'states') ?? []) as readonly Dict[];
  const more = (numberAt(record, 'count') ?? 0) - states.length;
  const details = [
    ...states.map(
      (state) =>
        `${textAt(state, 'id')}: ${textAt(state, 'function')}${state.get('action') === 'fail' ? ', would fail' : ''}`,
    ),
    ...(more > 0 ? [`and ${more} more`] : []),
    ...(textAt(record, 'error')?.split('\n') ?? []),
  ];
  return [
    `${style.wrap(color, `${visible(id)}: ${words}`)}${visible(times)}`,
    ...details.map((line) => `    ${visible(line)}`),
  ].join('\n');
}
