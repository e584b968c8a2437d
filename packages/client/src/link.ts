import { askDaemon, type EventSubscription, subscribeToEvents } from '@brine/events';
import { currentUser, MasterClient, readRootKey } from '@brine/transport';
import { type Dict, numberAt, type Value } from '@brine/values';

/** The way to a master: over its sockets, or directly for code that runs inside it. */
export interface MasterLink {
  /** Sends a clear command, adding the caller's credentials. Throws a UserError when the master is unreachable. */
  request(load: Dict): Promise<Value>;
  subscribe(onEvent: (tag: string, data: Dict) => void, wants: (tag: string) => boolean): Promise<EventSubscription>;
  /** As many stored returns of these minions as fit one answer, as events. */
  storedReturns?(jid: string, minions: string[]): Promise<Value>;
  close(): void;
}

/** The master on this host, Brine's or Salt's, reached with its root key. */
export function socketLink(opts: Dict, user = currentUser()): MasterLink {
  const master = new MasterClient(opts);
  const timeoutMs = (numberAt(opts, 'publish_timeout') ?? 30) * 1000;
  return {
    // The key is read each time, since a master that restarts makes a new one.
    request: async (load) =>
      master.clearRequest(load.copy().set('user', user).set('key', readRootKey(opts)), timeoutMs),
    subscribe: (onEvent, wants) => subscribeToEvents(opts, onEvent, wants),
    storedReturns: (jid, minions) => askDaemon(opts, 'jobs.stored_returns', [jid, minions]),
    close: () => master.close(),
  };
}
