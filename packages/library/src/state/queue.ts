import { type Context, defineFunction, param } from '@brine/plugin';
import { option, otherStateRuns, type Ticket, takeTurn } from '@brine/state';
import { str, textAt, type Value } from '@brine/values';
import { EXIT_COMPILE_ERROR } from './session.ts';

const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');

function startedAt(jid: string): string {
  const [, year, month, day, hour, minute, second, micros] =
    /^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)(\d{6})/.exec(jid) ?? [];
  return year ? `${year}, ${MONTHS[Number(month) - 1]} ${day} ${hour}:${minute}:${second}.${micros}` : '';
}

function describeRun({ fun, pid, jid }: Ticket): string {
  return `The function "${fun}" is running as PID ${pid} and was started at ${startedAt(jid)} with jid ${jid}`;
}

const cachedirOf = ({ opts }: Context): string => str(opts.get('cachedir') ?? '');

/** `queue` is True to wait behind any number of runs, or the length of queue that is too long to join. */
function patienceFor(queue: Value): number {
  if (queue === true || queue === 0) return Number.POSITIVE_INFINITY;
  return typeof queue === 'number' ? Math.max(0, queue - 1) : 0;
}

/** Runs `action` as the minion's only state run, or returns Salt's list of the runs that are in the way. */
export function inTurn(
  context: Context,
  name: string,
  args: { queue: Value; concurrent: boolean },
  action: () => Value,
): Value {
  const { job } = context;
  const patience = patienceFor(args.queue ?? option(context, 'state_queue'));
  const request = {
    cachedir: cachedirOf(context),
    fun: textAt(job.publication, 'fun') ?? name,
    jid: job.jid,
    patience: args.concurrent && patience === 0 ? ('ignore' as const) : patience,
  };
  return takeTurn(request, action, (ahead) => {
    job.retcode = EXIT_COMPILE_ERROR;
    return ahead.map(describeRun);
  });
}

export const running = defineFunction({
  name: 'state.running',
  doc: 'Describes each state run that is working or queued on this minion.',
  params: { concurrent: param.flag(false) },
  run: (context, { concurrent }) => (concurrent ? [] : otherStateRuns(cachedirOf(context)).map(describeRun)),
});
