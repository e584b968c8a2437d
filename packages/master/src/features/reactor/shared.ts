import { setTimeout as delay } from 'node:timers/promises';
import { errorMessage } from '@brine/host';
import type { Occasion, Reaction, Reactor } from '@brine/reactor';
import type { LogEntry } from '@brine/store';
import type { MasterCore } from '../../core.ts';
import { type Term, TermOver } from '../../duties/term.ts';
import { EVENT_STREAM } from '../../journal.ts';
import { publish, run } from './perform.ts';
import { Progress, type ReactionNote } from './progress.ts';

const BATCH = { maxEntries: 500, maxBytes: 4 * 1024 * 1024 };
const POLL_MS = 1000;
const FULL_PAUSE_MS = 50;
const STOP_GRACE_MS = 2000;
/** A reaction that stops its master must not go round the cluster for ever. */
const MAX_STARTS = 3;

/** One term as a cluster's reactor: it answers the events that all masters have logged, from where the last one got to. */
export class SharedReactions {
  private readonly core: MasterCore;
  private readonly reactor: Reactor;
  private readonly term: Term;
  private readonly progress: Progress;
  private readonly underWay = new Set<Promise<unknown>>();
  private isStopped = false;

  private constructor(core: MasterCore, reactor: Reactor, term: Term, progress: Progress) {
    this.core = core;
    this.reactor = reactor;
    this.term = term;
    this.progress = progress;
  }

  static async begin(core: MasterCore, reactor: Reactor, term: Term, wants: (tag: string) => boolean): Promise<void> {
    const shared = new SharedReactions(core, reactor, term, await Progress.load(core, term));
    const stopReading = core.store.postgres?.watch('log', POLL_MS, () => shared.read(wants));
    term.cleanups.add(() => {
      stopReading?.();
      return shared.stop();
    });
  }

  private async read(wants: (tag: string) => boolean): Promise<void> {
    const { progress, reactor, term } = this;
    while (term.isSure) {
      const entries = await term.log.read(EVENT_STREAM, progress.position, BATCH);
      if (entries.length === 0) return;
      for (const entry of entries) {
        // The log holds what a single master would have to drop.
        while (!reactor.hasRoomFor(entry.body) && !this.isStopped) await delay(FULL_PAUSE_MS);
        if (this.isStopped) return;
        if (wants(entry.tag)) this.answer(entry);
        progress.position = entry.seq;
      }
      this.saveSoon();
    }
  }

  private answer({ seq, tag, body }: LogEntry): void {
    const note = this.progress.open(seq);
    if (note.isDone) return;
    const names = new Set<string>();
    let [holds, isLeftOver] = [0, false];
    const occasion: Occasion = {
      hold: () => void holds++,
      release: () => {
        if (--holds > 0 || isLeftOver) return;
        note.isDone = true;
        this.saveSoon(seq);
      },
      perform: (reaction) => {
        let name = `${reaction.file} ${reaction.id} ${reaction.kind}.${reaction.fun}`;
        while (names.has(name)) name += '+';
        names.add(name);
        note.reactions[name] ??= { starts: 0 };
        const done = this.perform(seq, reaction, note.reactions[name] as ReactionNote).catch((error) => {
          if (!(error instanceof TermOver)) throw error;
          isLeftOver = true;
        });
        this.underWay.add(done);
        return done.finally(() => this.underWay.delete(done));
      },
    };
    this.reactor.answer(tag, body, occasion);
  }

  /** The note is stored before anything happens, which also proves that this master still has the duty. */
  private async perform(seq: number, reaction: Reaction, note: ReactionNote): Promise<void> {
    const { core, term, progress } = this;
    if (note.isDone) return;
    if (this.isStopped) throw new TermOver();
    try {
      if (note.starts >= MAX_STARTS) throw new Error(`${MAX_STARTS} masters have stopped while they ran it`);
      if (note.starts++ > 0) core.counters.add('reactions_repeated');
      if (reaction.kind === 'local') {
        // Sent again under the same jid, a job is passed over by the minions that have had it.
        const onStored = (jid: string): Promise<void> => {
          note.jid = jid;
          return progress.save(seq);
        };
        await term.persist(() => publish(core, reaction, { jid: note.jid, onStored }));
      } else {
        await progress.save(seq);
        await run(core, reaction);
      }
      note.isDone = true;
    } catch (error) {
      if (!(error instanceof TermOver)) note.isDone = true;
      throw error;
    } finally {
      this.saveSoon(seq);
    }
  }

  private saveSoon(seq?: number): void {
    const { counters, log } = this.core;
    this.progress.save(seq).catch((error) => {
      if (error instanceof TermOver || !counters.add('reactor_saves_failed')) return;
      log.error(`Cannot store how far the reactor has got: ${errorMessage(error)}`);
    });
  }

  /** What has not ended within the grace is left to the next holder. */
  private async stop(): Promise<void> {
    this.isStopped = true;
    await Promise.race([Promise.allSettled(this.underWay), delay(STOP_GRACE_MS, undefined, { ref: false })]);
    await this.progress.save().catch(() => undefined);
  }
}
