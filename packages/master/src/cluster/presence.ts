import type { Dict } from '@brine/values';
import type { MasterCore } from '../core.ts';
import type { Elsewhere, Roster } from '../presence/roster.ts';
import type { Feed } from './feed.ts';
import type { Membership } from './membership.ts';
import type { Questions } from './questions.ts';

/** Changes within this time share a message. */
const GATHER_MS = 100;
/** A master takes up to a second to learn whose its newest lines are. */
export const ROLL_CALL_MS = 1500;

/** An id with its address, which is empty behind a relay, and null once the minion is gone. */
type Sighting = [id: string, address: string | null];

/** Tells the other masters which minions are connected here, and knows theirs. */
export class ClusterPresence implements Elsewhere {
  private readonly roster: Roster;
  private readonly feed: Feed;
  private readonly membership: Membership;
  private readonly questions: Questions;
  /** For each other member's run, its minions' addresses. */
  private readonly byRun = new Map<string, Map<string, string>>();
  private readonly changed = new Set<string>();
  private timer: NodeJS.Timeout | undefined;

  constructor({ roster, activity }: MasterCore, feed: Feed, membership: Membership, questions: Questions) {
    [this.roster, this.feed, this.membership, this.questions] = [roster, feed, membership, questions];
    roster.elsewhere = this;
    roster.onChange = (id) => {
      this.changed.add(id);
      this.timer ??= setTimeout(() => this.tellChanges(), GATHER_MS).unref();
    };
    feed.follow({ restart: () => this.greet() });
    feed.on('hello', ({ from }) => {
      for (const run of this.byRun.keys()) if (!membership.members.some((it) => it.run === run)) this.byRun.delete(run);
      if (from !== feed.run) this.tellAll();
    });
    feed.on('presence', ({ from, body }) => from !== feed.run && this.note(from, ...(body as [boolean, Sighting[]])));
    feed.on('rollCall', (message) => {
      if (message.from === feed.run) return;
      void roster.settleHere().then(() => {
        this.tellChanges();
        questions.answer(message, message.body as number, null);
      });
    });
    // A minion's requests need not go to the master whose ping it answers.
    activity.on('strayProbeAnswer', (id, load) => feed.send('probeAnswer', [id, load]));
    feed.on('probeAnswer', ({ from, body }) => {
      if (from !== feed.run) activity.emit('relayedProbeAnswer', ...(body as [string, Dict]));
    });
  }

  /** Makes every member tell all that it has. */
  greet(): void {
    this.feed.send('hello', null);
    this.tellAll();
  }

  addressOf(id: string): string | undefined {
    for (const run of this.membership.peers) {
      const address = this.byRun.get(run)?.get(id);
      if (address !== undefined) return address;
    }
    return undefined;
  }

  settle(): Promise<unknown> {
    const { ticket, answers } = this.questions.ask(ROLL_CALL_MS);
    if (this.membership.peers.length > 0) this.feed.send('rollCall', ticket);
    return answers;
  }

  private tellAll(): void {
    this.changed.clear();
    this.tell(true, this.roster.idsHere());
  }

  private tellChanges(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.changed.size > 0) this.tell(false, [...this.changed]);
    this.changed.clear();
  }

  private tell(isAll: boolean, ids: readonly string[]): void {
    const { roster } = this;
    const sight = (id: string): Sighting => [id, roster.isHere(id) ? (roster.addressHere(id) ?? '') : null];
    this.feed.send('presence', [isAll, ids.map(sight)]);
  }

  private note(run: string, isAll: boolean, sightings: readonly Sighting[]): void {
    const minions = (!isAll && this.byRun.get(run)) || new Map<string, string>();
    this.byRun.set(run, minions);
    for (const [id, address] of sightings) {
      if (address === null) minions.delete(id);
      else {
        minions.set(id, address);
        this.roster.arriving.delete(id);
      }
    }
  }
}
