import { type EventSubscription, subscribeToEvents } from '@brine/events';
import type { Dict } from '@brine/values';

interface Listener {
  onEvent(tag: string, data: Dict): void;
  wants(tag: string): boolean;
  end(): void;
}

/** Shares one connection to the master's bus among all requests, so that each event is decoded at most once. */
export class EventHub {
  private readonly opts: Dict;
  private readonly listeners = new Set<Listener>();
  private connection: Promise<EventSubscription> | undefined;

  constructor(opts: Dict) {
    this.opts = opts;
  }

  /** The subscription ends when the master stops. Listeners share `data`, and must not change it. */
  readonly subscribe = async (onEvent: Listener['onEvent'], wants: Listener['wants']): Promise<EventSubscription> => {
    this.connection ??= this.connect();
    await this.connection;
    let markClosed = (): void => {};
    const closed = new Promise<void>((resolve) => (markClosed = resolve));
    const end = (): void => {
      this.listeners.delete(listener);
      markClosed();
    };
    const listener = { onEvent, wants, end };
    this.listeners.add(listener);
    return { closed, close: end };
  };

  async close(): Promise<void> {
    (await this.connection?.catch(() => undefined))?.close();
  }

  private connect(): Promise<EventSubscription> {
    const pass = (tag: string, data: Dict): void => {
      for (const listener of this.listeners) if (listener.wants(tag)) listener.onEvent(tag, data);
    };
    const connection = subscribeToEvents(this.opts, pass, (tag) => [...this.listeners].some(({ wants }) => wants(tag)));
    const forget = (): void => {
      this.connection = undefined;
      for (const { end } of this.listeners) end();
    };
    connection.then(({ closed }) => closed).then(forget, forget);
    return connection;
  }
}
