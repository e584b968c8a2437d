import { BadTargetError, type MasterLink } from '@brine/client';
import { decodeBody, type EventSubscription } from '@brine/events';
import { errorMessage } from '@brine/host';
import { TargetError } from '@brine/match';
import { type Dict, dict, textAt, type Value } from '@brine/values';
import { refuseBlacklisted } from '../access/policy.ts';
import type { MasterCore } from '../core.ts';
import { publicationOf } from '../requests/local-commands.ts';
import { Dispatcher } from './dispatcher.ts';
import { instantAnswers } from './invoke.ts';

type Core = Pick<MasterCore, 'opts' | 'log' | 'counters' | 'bus' | 'desk' | 'store' | 'publisher'>;

/** The daemon's own dispatcher, which reaches the bus, the publisher and the desk without a socket. */
export function dispatchInDaemon(core: Core): Dispatcher {
  const { opts, log, counters, store, bus, desk } = core;
  const subscribe = subscriber(core);
  const fire = (tag: string, data: Dict): boolean => {
    bus.fire(tag, data);
    return true;
  };
  const dispatcher = new Dispatcher({
    opts,
    log,
    counters,
    store: async () => store,
    fire,
    answer: instantAnswers({ opts, fire, warn: (message) => log.warning(message) }),
    ask: (service, argument) => desk.ask(service, argument),
    link: (user) => ({
      request: (load) => publish(core, load.copy().set('user', user)),
      subscribe,
      storedReturns: (jid, minions) => desk.ask('jobs.stored_returns', [jid, minions]),
      close() {},
    }),
  });
  for (const [name, service] of dispatcher.fleet.byName) desk.add(name, service);
  return dispatcher;
}

async function publish({ opts, publisher }: Core, load: Dict): Promise<Value> {
  try {
    const publication = publicationOf(opts, load);
    refuseBlacklisted(opts, publication);
    const published = await publisher.publish(publication, textAt(load, 'jid') || undefined);
    return dict({ load: { ...published, absent: await published.absent() } });
  } catch (error) {
    throw error instanceof TargetError ? new BadTargetError(error.message) : error;
  }
}

function subscriber({ bus, log }: Core): MasterLink['subscribe'] {
  const listeners = new Set<(tag: string, body: Buffer) => void>();
  bus.addListener((tag, body) => {
    try {
      for (const listener of listeners) listener(tag, body);
    } catch (error) {
      log.warning(`Cannot read the event ${tag}: ${errorMessage(error)}`);
    }
  });
  return async (onEvent, wants): Promise<EventSubscription> => {
    const listener = (tag: string, body: Buffer): void => {
      if (wants(tag)) onEvent(tag, decodeBody(body).data);
    };
    listeners.add(listener);
    let markClosed = (): void => {};
    return {
      closed: new Promise((resolve) => (markClosed = resolve)),
      close() {
        listeners.delete(listener);
        markClosed();
      },
    };
  };
}
