import type { Counters } from '@brine/host';
import { Dict, dict, numberAt, textAt, type Value } from '@brine/values';
import type { Feature } from '../core.ts';

export const MAX_WATCHED_JOBS = 100;
export const MAX_MINIONS_SHOWN = 100;
const MAX_LABEL_LENGTH = 200;
const WATCH_MS = 10_000;
/** The minions for which there is no room try again at about this rate, all together. */
const RETRIES_PER_SECOND = 100;
const SHORTEST_RETRY_SECONDS = 3;

interface Watch {
  readonly minions: Dict;
  waiting: number;
  askedAt: number;
}

/** The state that each minion is at, for the jobs that a terminal is watching. It is never stored, logged or announced. */
export class ProgressBoard {
  private readonly counters: Counters;
  private readonly watches = new Map<string, Watch>();

  constructor(counters: Counters) {
    this.counters = counters;
  }

  watch(jid: string, waiting: number): Dict {
    const now = performance.now();
    for (const [other, { askedAt }] of this.watches) if (now - askedAt > WATCH_MS) this.watches.delete(other);
    const minions = this.watches.get(jid)?.minions ?? new Dict();
    if (this.watches.has(jid) || this.watches.size < MAX_WATCHED_JOBS)
      this.watches.set(jid, { minions, waiting, askedAt: now });
    else this.counters.add('progress_watches_refused');
    return minions;
  }

  /** True if it will be shown, False if nobody watches, or else the seconds after which there may be room. */
  note(id: string, note: Dict): Value {
    const watch = this.watches.get(textAt(note, 'jid') ?? '');
    if (!watch || performance.now() - watch.askedAt > WATCH_MS) return false;
    if (!watch.minions.has(id) && watch.minions.size >= MAX_MINIONS_SHOWN) {
      this.counters.add('progress_notes_deferred');
      return Math.max(SHORTEST_RETRY_SECONDS, Math.ceil(watch.waiting / RETRIES_PER_SECOND));
    }
    const [done = 0, total = 0] = ['done', 'total'].map((key) => Math.trunc(numberAt(note, key) ?? 0) || 0);
    watch.minions.set(id, dict({ state: textAt(note, 'state')?.slice(0, MAX_LABEL_LENGTH) ?? '', done, total }));
    return true;
  }

  forget(jid: string, id: string): void {
    this.watches.get(jid)?.minions.delete(id);
  }
}

export const serveProgress: Feature = ({ desk, minionCommands, activity, counters }) => {
  const board = new ProgressBoard(counters);
  desk.add('progress.watch', (asked) =>
    board.watch(textAt(asked as Dict, 'jid') ?? '', numberAt(asked as Dict, 'waiting') ?? 0),
  );
  minionCommands.set('brine_progress', { anonymous: false, run: (load, { id }) => board.note(id, load) });
  activity.on('return', (id, load) => board.forget(textAt(load, 'jid') ?? '', id));
};
