import { closeSync, constants, openSync, writeSync } from 'node:fs';
import { type Context, secretsOf } from '@brine/plugin';
import type { RunOptions } from '@brine/state';
import { type Dict, dict, str, textAt, truthy, visible } from '@brine/values';

const MAX_LABEL_LENGTH = 200;
const REDRAW_MS = 100;
/** States that are over too soon for each to be worth drawing. */
const QUICK = /^(?:file|test|grains)\./;

/** Where a run is: `done` counts the state that it has come to. */
type Show = (label: () => string, done: number, total: number, isQuick: boolean) => void;

/** Runs states, telling whoever watches which one is at work. With nobody watching, it adds nothing. */
export function withProgress<T>(context: Context, run: (onState: RunOptions['onState']) => T): T {
  const terminal = textAt(context.opts, '__terminal__');
  if (terminal) return onTerminal(terminal, (show) => run(reporter(context, show)));
  return run(truthy(context.job.publication.get('brine_progress')) ? reporter(context, toDaemon(context)) : undefined);
}

function reporter(context: Context, show: Show): NonNullable<RunOptions['onState']> {
  const secrets = secretsOf(context);
  let hasFailed = false;
  return (low: Dict, before, total) => {
    const fun = `${textAt(low, 'state')}.${textAt(low, 'fun')}`;
    const label = () => `${fun} ${secrets.maskText(str(low.get('__id__') ?? ''))}`.slice(0, MAX_LABEL_LENGTH);
    try {
      if (!hasFailed) show(label, Math.min(before + 1, total), total, QUICK.test(fun) && !low.has('source'));
    } catch {
      // The run matters more than the news of it: the daemon may be restarting, or the terminal gone.
      hasFailed = true;
    }
  };
}

function toDaemon({ minion, job }: Context): Show {
  return (label, done, total) => void minion.ask('progress.note', dict({ jid: job.jid, state: label(), done, total }));
}

/** For `salt-call`, whose run may be in another process. The cursor rests at the start of the line, for the log. */
function onTerminal<T>(path: string, run: (show: Show) => T): T {
  let fd: number | undefined;
  let drawnAt = performance.now();
  try {
    return run((label, done, total, isQuick) => {
      if (isQuick && performance.now() - drawnAt < REDRAW_MS) return;
      fd ??= openSync(path, constants.O_WRONLY | constants.O_NOCTTY);
      drawnAt = performance.now();
      writeSync(fd, `\x1b[K\x1b[?7l[${done}/${total}]  ${visible(label())}\x1b[?7h\r`);
    });
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
