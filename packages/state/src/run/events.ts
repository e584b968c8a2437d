import type { Context } from '@brine/plugin';
import { type Dict, dict, truthy } from '@brine/values';
import { field } from '../high.ts';

/** Tells the master of one state's result, if the state's `fire_event` or the `state_events` option asks. */
export function announceResult({ opts, job, minion, master }: Context, low: Dict, result: Dict, total: number): void {
  const asked = low.get('fire_event');
  if (!(master || opts.get('__role') === 'master') || !(truthy(asked) || truthy(opts.get('state_events')))) return;
  const id = field(opts, 'id');
  if (asked === true || typeof asked === 'string') {
    const label = asked === true ? field(result, 'name') : asked;
    minion.fireMaster(`salt/state_result/${job.jid}/${id}/${label}`, dict({ ret: result }));
  } else {
    minion.fireMaster(
      `salt/job/${job.jid}/prog/${id}/${field(result, '__run_num__')}`,
      dict({ ret: result, len: total }),
    );
  }
}
