import { param } from '@brine/plugin';
import { type Dict, dictAt, numberAt } from '@brine/values';
import { defineRunner } from './context.ts';

export const driftReport = defineRunner({
  name: 'drift.report',
  doc: 'Tells which minions differed from their highstate at their latest plan, in which states, and since when. With `all`, it also lists those that are in sync or unchecked. It sends minions nothing.',
  params: { all: param.flag(false) },
  outputter: 'drift',
  run({ ask, flagProblem }, { all }) {
    const report = ask('drift.report', ['drifted', 'error', ...(all ? ['in_sync', 'unchecked'] : [])]) as Dict;
    if (['drifted', 'error'].some((status) => numberAt(dictAt(report, 'counts') as Dict, status))) flagProblem();
    return report;
  },
});
