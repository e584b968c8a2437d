import type { Term } from '../../duties/term.ts';
import { EVENT_STREAM } from '../../journal.ts';
import type { Surroundings } from '../../surroundings.ts';

export const REACTOR_FOLLOWER = 'reactor';
const KIND = 'reactor/progress';
/** Events after the oldest unfinished one that are kept track of. Beyond it, that one no longer survives a hand-over. */
export const MAX_TRACKED = 100_000;

export interface ReactionNote {
  starts: number;
  /** Of a `local` reaction, noted before any minion hears of it. */
  jid?: string;
  isDone?: true;
}

/** How far the answer to one event has got. */
export interface EventNote {
  readonly reactions: Record<string, ReactionNote>;
  isDone?: true;
}

/**
 * What the next holder of the reactor needs: a cursor before the oldest unfinished event, and a note on each later one
 * that has been worked on. Reactions end in any order, so a cursor alone would repeat all that followed a slow one.
 */
export class Progress {
  /** The last entry that has been read. */
  position: number;
  private readonly scope: Pick<Surroundings, 'log' | 'counters'>;
  private readonly term: Term;
  /** Oldest first. */
  private readonly notes = new Map<number, EventNote>();
  private readonly inherited: Map<number, EventNote>;
  private readonly changed = new Set<number>();
  private readonly stored: Set<number>;
  private cursor: number;
  private saving: Promise<unknown> = Promise.resolve();
  private nextSave: Promise<void> | undefined;

  private constructor(scope: Progress['scope'], term: Term, cursor: number, inherited: Map<number, EventNote>) {
    this.scope = scope;
    this.term = term;
    this.position = cursor;
    this.cursor = cursor;
    this.inherited = inherited;
    this.stored = new Set(inherited.keys());
  }

  static async load(scope: Progress['scope'], term: Term): Promise<Progress> {
    const cursor = await term.persist(() => term.log.follow(EVENT_STREAM, REACTOR_FOLLOWER));
    const notes = await term.persist(() => term.documents.all<EventNote>(KIND));
    return new Progress(scope, term, cursor, new Map([...notes].map(([seq, note]) => [Number(seq), note])));
  }

  /** Call this for entries in their order. The note is the earlier holder's, if it left one. */
  open(seq: number): EventNote {
    const note = this.inherited.get(seq) ?? { reactions: {} };
    this.inherited.delete(seq);
    this.notes.set(seq, note);
    return note;
  }

  /** Resolves once the cursor, and every note that has changed, is stored. Saves that come together share commits. */
  save(changed?: number): Promise<void> {
    if (changed !== undefined) this.changed.add(changed);
    if (!this.nextSave) {
      this.nextSave = this.saving.then(() => {
        this.nextSave = undefined;
        return this.write();
      });
      this.saving = this.nextSave.catch(() => undefined);
    }
    return this.nextSave;
  }

  private async write(): Promise<void> {
    const { term } = this;
    const { log, documents } = term;
    const [seq, passed] = this.pass();
    const changed = [...this.changed].filter((each) => this.notes.has(each));
    this.changed.clear();
    for (const each of changed) this.stored.add(each);
    await term.persist(() =>
      Promise.all([
        ...changed.map((each) => documents.put(KIND, String(each), this.notes.get(each))),
        seq > this.cursor && log.advance({ stream: EVENT_STREAM, follower: REACTOR_FOLLOWER, seq }),
      ]),
    );
    this.cursor = seq;
    // Only now: without its note, an event after the cursor would be answered again.
    await term.persist(() => Promise.all(passed.map((each) => documents.remove(KIND, String(each)))));
  }

  /** Forgets the finished events at the front. Gives the new cursor, and the stored notes that are behind it. */
  private pass(): [cursor: number, passed: number[]] {
    const { counters, log } = this.scope;
    const passed: number[] = [];
    let cursor = this.position;
    for (const [seq, { isDone }] of this.notes) {
      if (!isDone && this.notes.size <= MAX_TRACKED) {
        cursor = seq - 1;
        break;
      }
      if (!isDone && counters.add('reactor_events_untracked')) {
        log.warning(
          `A reaction has outlasted ${MAX_TRACKED} later events. If this master dies, no other will take it up`,
        );
      }
      this.notes.delete(seq);
      passed.push(seq);
    }
    for (const seq of this.inherited.keys()) if (seq <= cursor && this.inherited.delete(seq)) passed.push(seq);
    return [cursor, passed.filter((seq) => this.stored.delete(seq))];
  }
}
