import { type Dict, dictAt, numberAt, str } from '@brine/values';
import type { Drift, DriftRow } from '../shapes.ts';
import { type Asked, plain } from '../view.ts';

const PAGE_SIZE = 50;

export async function drift(asked: Asked): Promise<Drift> {
  asked.require('runner', 'drift.report');
  const [show, part] = [asked.text('show'), asked.text('find')];
  const report = (await asked.askMaster('drift.report', show ? [show] : ['drifted', 'error'])) as Dict;
  const found = [...(dictAt(report, 'minions') ?? [])].filter(([id]) => str(id).includes(part));
  const slice = asked.slice(found, PAGE_SIZE);
  return {
    ...slice,
    rows: slice.rows.map(([id, record]) => ({ ...plain<DriftRow>(record), id: str(id) })),
    counts: plain(report.get('counts') ?? null),
    interval: numberAt(report, 'interval') ?? null,
  };
}
