import { decodeBody } from '@brine/events';
import { errorMessage } from '@brine/host';
import { type Dict, dict, unpack } from '@brine/values';
import type { Entry, Feed } from './shipment.ts';
import { type Item, Rejection } from './sinks/sink.ts';

/** What a returner stores for an entry of the log. */
export function itemsOf(entry: Entry, feed: Feed, masterId: string): Item[] {
  const { tag, at } = entry;
  const item = (kind: Item['kind'], data: Dict): Item => ({ kind, tag, at, data });
  const data = dataOf(entry, feed);
  if (feed === 'events') return [item('event', data)];
  if (feed === 'returns') return [item('return', data)];
  const [, family, jid, stage] = tag.split('/');
  if (family === 'job') data.delete('_stamp');
  if (stage === 'publish') return [item('load', data)];
  const result =
    family === 'job'
      ? data
      : dict({ id: masterId, tgt: masterId, jid, return: data, fun: data.get('fun'), user: data.get('user') });
  // A job that nobody published has its first return for a load.
  return result.has('tgt') ? [item('load', result), item('return', result)] : [item('return', result)];
}

export function dataOf({ body }: Entry, feed: Feed): Dict {
  try {
    return feed === 'returns' ? (unpack(body, { dialect: 'exact' }) as Dict) : decodeBody(body).data;
  } catch (error) {
    throw new Rejection(`it cannot be decoded: ${errorMessage(error)}`);
  }
}
