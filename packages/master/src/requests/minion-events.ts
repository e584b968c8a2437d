import { setTimeout as delay } from 'node:timers/promises';
import { Dict, dictAt, listAt, textAt, type Value } from '@brine/values';
import { Allowances } from '../fairness/allowances.ts';
import type { Surroundings } from '../surroundings.ts';
import type { Sender } from './minion-commands.ts';

const MAX_TAG_LENGTH = 1024;
/** For one minion. The burst is half of what the reactor holds by default. */
const EVENT_RATE = { burst: 5000, perSecond: 1000 };
const SLICE = 250;

/** Tags that only the master and its commands fire. Reactors and clients act on them without question. */
const RESERVED =
  /^(?:\d{20}|key$|salt\/(?:auth|key|stats|event\/exit)$|(?:brine|syndic|minion\/refresh|resource\/refresh)\/|salt\/(?:job|run|wheel|cloud|cluster|presence|batch|syndic|fileserver|netapi|reactors|minion|beacon)(?:\/|$))/;

/** Within the reserved tags, the parts that belong to the minion that they name. */
const OWN = /^salt\/(?:(?:minion|beacon)|job\/\d[\d_]*\/(?:prog|start))\/([^/]+)(?:\/|$)/;

export function isWellFormedTag(tag: string): boolean {
  return tag !== '' && tag.length <= MAX_TAG_LENGTH && !/\p{Cc}/u.test(tag);
}

export function ownerOfTag(tag: string): string | undefined {
  return OWN.exec(tag)?.[1];
}

export function mayFire(id: string, tag: string): boolean {
  return isWellFormedTag(tag) && (!RESERVED.test(tag) || ownerOfTag(tag) === id);
}

/** Gives the tags and data to fire for one event of a syndic's batch. */
type Vetting = (syndic: string, event: Value) => [string, Dict][];

/** Puts minions' events on the bus. Those of a minion that sends too many are held back, never dropped. */
export class MinionEvents {
  private readonly scope: Surroundings;
  private readonly allowances = new Allowances(EVENT_RATE);
  private readonly vet: Vetting | undefined;

  constructor(scope: Surroundings, vet?: Vetting) {
    this.scope = scope;
    this.vet = vet;
  }

  /** Answers `_minion_event`: one event, or a batch. `stored` is called just after each firing. */
  async relay(sender: Sender, load: Dict, stored: () => Promise<void> | undefined): Promise<void> {
    const { id } = sender;
    const batch = listAt(load, 'events');
    for (let start = 0; start < (batch?.length ?? 1); start += SLICE) {
      if (start > 0 || this.allowances.restMs(id) > 0) await this.rest(sender);
      const slice = batch?.slice(start, start + SLICE);
      if (slice) for (const event of slice) this.fireBatched(id, event, textAt(load, 'pretag'));
      else this.fire(id, textAt(load, 'tag') ?? '', load);
      await stored();
    }
  }

  /** Even without a debt, others get a turn between the slices of a batch. */
  private async rest({ id, requireKey }: Sender): Promise<void> {
    const { counters, log } = this.scope;
    const restMs = this.allowances.restMs(id);
    if (restMs > 0 && counters.add('minion_events_slowed')) {
      log.warning(`Slowing the events of ${id} down to ${EVENT_RATE.perSecond} a second`);
    }
    await delay(restMs, undefined, { ref: false });
    requireKey();
  }

  private fireBatched(id: string, event: Value, pretag: string | undefined): void {
    if (this.vet) {
      this.allowances.spend(id, 1);
      for (const [tag, data] of this.vet(id, event)) this.scope.bus.fire(tag, data);
      return;
    }
    const fields = event instanceof Dict ? event : new Dict();
    const [tag, data] = [textAt(fields, 'tag') ?? '', dictAt(fields, 'data') ?? fields];
    // Reactors take `id` for the sender.
    if (data.has('id')) data.set('id', id);
    if (pretag !== undefined && fields === event) this.fire(id, `${pretag}/${tag}`, data);
    this.fire(id, tag, data);
  }

  private fire(id: string, tag: string, data: Dict): void {
    const { bus, log, counters } = this.scope;
    this.allowances.spend(id, 1);
    if (mayFire(id, tag)) bus.fire(tag, data);
    else if (counters.add('minion_events_refused')) {
      log.warning(`Refused an event from ${id}: the tag ${JSON.stringify(tag.slice(0, 200))} is not its to use`);
    }
  }
}
