import type { EventEmitter } from 'node:events';
import type { Dict } from '@brine/values';

/** What the core tells the features that keep watch. Unlike the bus, it hands over data that is already decoded. */
export type Activity = EventEmitter<{
  /** The ports and sockets are open. */
  ready: [];
  signIn: [id: string];
  /** A publication is about to be encrypted. */
  sending: [];
  publish: [load: Dict, minions: readonly string[]];
  /** A stored return. `wasAsked` is false for a job of the minion's own, such as a scheduled one. */
  return: [id: string, load: Dict, wasAsked: boolean];
  /** The answer to one of the master's own pings, which is neither stored nor announced. */
  probeAnswer: [id: string, load: Dict];
  /** Such an answer to a ping that this master does not know. In a cluster, another may have sent it. */
  strayProbeAnswer: [id: string, load: Dict];
  /** One that another master has passed on. */
  relayedProbeAnswer: [id: string, load: Dict];
  /** The round trip of a sampled ping; undefined if it was lost. */
  ping: [seconds: number | undefined];
  request: [command: string, seconds: number];
}>;
