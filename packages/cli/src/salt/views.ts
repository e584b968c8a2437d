import { isatty } from 'node:tty';
import { type Job, noResponse, type Outcome } from '@brine/client';
import { Dict, str, truthy } from '@brine/values';
import { display, printError, writeError } from '../command/index.ts';
import { printDocs } from '../output/docs.ts';
import { Style } from '../output/style.ts';

/** One way of showing a job's outcomes. */
export interface View {
  show(outcome: Outcome): void;
  finish?(): void;
}

/** Each minion as soon as it returns. */
export function streamingView(opts: Dict): View {
  return {
    show(outcome) {
      if (outcome.kind === 'silent') display(new Dict([[outcome.id, noResponse(outcome.jid)]]), 'no_return', opts, 1);
      else display(new Dict([[outcome.id, outcome.value]]), outcome.outputter, opts, Math.max(0, outcome.retcode));
    },
  };
}

/** As Salt shows a batch run: the job's id and return code stand beside the minion's id. */
export function batchView(opts: Dict): View {
  return {
    show(outcome) {
      if (outcome.kind === 'silent') return streamingView(opts).show(outcome);
      const { id, jid, value, event, outputter } = outcome;
      const data = new Dict().set('retcode', event.get('retcode') ?? 0).set('jid', jid);
      display(data.set(id, value), outputter, opts);
    },
  };
}

/** One document for the whole job. */
export function staticView(job: Job, opts: Dict, chosen?: string): View {
  const returns = new Dict();
  const outputter = typeof job.fun === 'string' && job.fun.startsWith('state.') ? 'highstate' : undefined;
  return {
    show: (outcome) => returns.set(outcome.id, outcome.kind === 'silent' ? noResponse(outcome.jid) : outcome.value),
    finish: () => display(returns, chosen ?? outputter, opts),
  };
}

/** For `sys.doc`: each function once, whichever minion described it. */
export function docsView(opts: Dict): View {
  const docs = new Dict();
  const style = new Style(opts);
  return {
    show(outcome) {
      if (outcome.kind === 'silent') return;
      if (!(outcome.value instanceof Dict)) return printError(style.safe(`${outcome.id}: ${str(outcome.value)}`));
      for (const [name, doc] of outcome.value) if (truthy(doc) && !docs.has(str(name))) docs.set(str(name), str(doc));
    },
    finish: () => printDocs(docs, opts),
  };
}

const BAR_WIDTH = 40;

/** A bar on stderr. Without a terminal, only its last state is written. */
export function progressView(expected: () => number): View {
  let returned = 0;
  const bar = (): string => {
    const total = Math.max(returned, expected());
    const share = returned / Math.max(1, total);
    const filled = '#'.repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH);
    return `${String(Math.floor(share * 100)).padStart(3)}% |${filled}| Returns: [${returned}/${total}]`;
  };
  return {
    show(outcome) {
      if (outcome.kind === 'returned') returned++;
      if (isatty(2)) writeError(`${bar()}\r`);
    },
    finish: () => printError(bar()),
  };
}
