import { Dict, dictAt, listAt, textAt } from '@brine/values';
import type { Surroundings } from '../surroundings.ts';

const MAX_TAG_LENGTH = 1024;

/** Tags that only the master and its commands fire. Reactors and clients act on them without question. */
const RESERVED =
  /^(?:\d{20}|key$|salt\/(?:auth|key|stats|event\/exit)$|(?:brine|syndic|minion\/refresh|resource\/refresh)\/|salt\/(?:job|run|wheel|cloud|cluster|presence|batch|syndic|fileserver|netapi|reactors|minion|beacon)(?:\/|$))/;

/** Within the reserved tags, the parts that belong to the minion that they name. */
const OWN = /^salt\/(?:(?:minion|beacon)|job\/\d[\d_]*\/(?:prog|start))\/([^/]+)(?:\/|$)/;

export function mayFire(id: string, tag: string): boolean {
  if (tag === '' || tag.length > MAX_TAG_LENGTH || /\p{Cc}/u.test(tag)) return false;
  return !RESERVED.test(tag) || OWN.exec(tag)?.[1] === id;
}

/** Answers `_minion_event`: one event, or a batch. `id` is the sender's authenticated id. */
export function relayMinionEvents({ bus, log, counters }: Surroundings, id: string, load: Dict): void {
  const fire = (tag: string, data: Dict): void => {
    if (mayFire(id, tag)) bus.fire(tag, data);
    else if (counters.add('minion_events_refused')) {
      log.warning(`Refused an event from ${id}: the tag ${JSON.stringify(tag.slice(0, 200))} is not its to use`);
    }
  };
  const batch = listAt(load, 'events');
  if (!batch) fire(textAt(load, 'tag') ?? '', load);
  const pretag = textAt(load, 'pretag');
  for (const event of batch ?? []) {
    if (!(event instanceof Dict)) continue;
    const [tag, data] = [textAt(event, 'tag') ?? '', dictAt(event, 'data') ?? event];
    // Reactors take `id` for the sender.
    if (data.has('id')) data.set('id', id);
    if (pretag !== undefined) fire(`${pretag}/${tag}`, data);
    fire(tag, data);
  }
}
