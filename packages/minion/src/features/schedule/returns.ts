import { errorMessage, generateJid } from '@brine/host';
import { Dict } from '@brine/values';
import type { MinionCore } from '../../core.ts';
import { keepResult } from '../../durable/in-worker.ts';
import { JobJournal } from '../../durable/journal.ts';
import { type Channel, MasterLink } from '../../link/master-link.ts';

/** Returns that wait for one master. One more pushes out the oldest. */
const MAX_WAITING = 1000;

interface Waiting {
  readonly jid: string;
  /** Only if it could not be written. */
  readonly result?: Dict | undefined;
}

/** Gives a way to send scheduled jobs' returns to every master, in order, across outages and restarts. */
export function returnSender(core: MinionCore): (result: Dict) => void {
  const { opts, log, masters } = core;
  if (!masters) return () => {};
  const journal = new JobJournal(opts, 'journal_scheduled');
  const lines = new Map<Channel, Line>();
  const lineTo = (master: Channel): Line => {
    const line = lines.get(master) ?? new Line(core, journal, master);
    lines.set(master, line);
    return line;
  };
  for (const jid of journal.jids()) {
    try {
      const note = masters.areSeveral ? journal.read(jid)?.publication : undefined;
      lineTo((note && masters.senderOf(note)) ?? masters).add({ jid });
    } catch (error) {
      log.error(`Cannot return a scheduled job: ${errorMessage(error)}`);
    }
  }
  return (result) => {
    for (const master of masters.audience()) {
      const [jid, note] = [generateJid(), new Dict()];
      if (master instanceof MasterLink) masters.stamp(note, master);
      lineTo(master).add({ jid, result: keepResult(journal, jid, note, result, log) ? undefined : result });
    }
  };
}

/** Hands one master's returns to its outbox, one at a time. */
class Line {
  private readonly core: MinionCore;
  private readonly journal: JobJournal;
  private readonly master: Channel;
  private readonly waiting: Waiting[] = [];
  private isSending = false;

  constructor(core: MinionCore, journal: JobJournal, master: Channel) {
    this.core = core;
    this.journal = journal;
    this.master = master;
  }

  add(entry: Waiting): void {
    const { log, counters } = this.core;
    this.waiting.push(entry);
    for (const dropped of this.waiting.splice(0, Math.max(0, this.waiting.length - MAX_WAITING))) {
      this.journal.remove(dropped.jid);
      if (counters.add('own_returns_dropped')) {
        log.error(`Dropped the return of a scheduled job: ${MAX_WAITING} are waiting for the master`);
      }
    }
    if (!this.isSending) void this.drain();
  }

  private async drain(): Promise<void> {
    const { jobs, log, ready } = this.core;
    this.isSending = true;
    await ready;
    for (let next = this.waiting.shift(); next; next = this.waiting.shift()) {
      try {
        const { jid, result = this.journal.read(jid)?.result } = next;
        const parcel = result && { jid, read: () => result, shelve: () => {} };
        if (parcel && !(await jobs.outboxes.for(this.master).deliver(parcel))) return;
        this.journal.remove(jid);
      } catch (error) {
        log.error(`Cannot return a scheduled job: ${errorMessage(error)}`);
      }
    }
    this.isSending = false;
  }
}
