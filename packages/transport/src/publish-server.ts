import { createHash } from 'node:crypto';
import type { Socket } from 'node:net';
import { type Dict, truthy } from '@brine/values';
import { type Connection, ProtocolError } from './connection.ts';
import { peerOf } from './endpoint.ts';
import { HEARTBEAT_MS, MAX_UNREAD_BYTES } from './limits.ts';
import { openConnection } from './open.ts';
import { Port, type ServerOptions } from './port.ts';
import { encodePublication } from './tcp/frames.ts';
import { encodeMessage } from './zmtp/frames.ts';

/** Under `zmq_filtering`, the topic of a publication for everyone. */
export const SYNDIC_TOPIC = 'syndic';
export const BROADCAST_TOPIC = 'broadcast';

/** Under `zmq_filtering`, the topic of a publication for one minion. */
export function minionTopic(id: string): string {
  return createHash('sha1').update(id).digest('hex');
}

/** The `topics` of a publication. `minions` are given if no other can match. */
export function publicationTopics(opts: Dict, minions: readonly string[] | undefined): Set<string> | undefined {
  if (opts.get('transport') === 'tcp') {
    // A syndic subscribes under its own id, and must hear what is meant for its minions.
    return minions && !truthy(opts.get('order_masters')) ? new Set(minions) : undefined;
  }
  if (!truthy(opts.get('zmq_filtering'))) return undefined;
  if (!minions) return new Set([BROADCAST_TOPIC]);
  return new Set([...minions.map(minionTopic), ...(truthy(opts.get('order_masters')) ? [SYNDIC_TOPIC] : [])]);
}

const MAX_SUBSCRIPTION_BYTES = 256;
const MAX_IDENTITY_BYTES = 4096;
const MAX_SUBSCRIPTIONS = 8;
/** Subscribers get their heartbeats in this many turns, so that a large fleet does not hold up the loop. */
const HEARTBEAT_SHIFTS = 10;

export interface Subscriber {
  readonly address: string;
}

export interface SubscriberWatcher {
  /** From now on it gets publications. */
  onSubscribed(subscriber: Subscriber): void;
  onGone(subscriber: Subscriber): void;
}

export interface PublishOptions extends ServerOptions {
  readonly watcher?: SubscriberWatcher;
  /** A subscriber is dropped once it has left a heartbeat unanswered for `timeoutMs`. Zero for either sends none. */
  readonly heartbeat?: { readonly intervalMs: number; readonly timeoutMs: number };
}

interface Peer extends Subscriber {
  readonly connection: Connection;
  /** Under ZeroMQ, whole topics, or the empty one for everything. Under `tcp`, the id that it has proved. */
  readonly wanted: Set<string>;
  readonly shift: number;
}

/** The master's publish port. To ZeroMQ it is a PUB. */
export class PublishServer {
  /** Gives the id that a `tcp` subscriber's first message proves, if it proves one. */
  identify = (_message: Buffer): string | undefined => undefined;
  private readonly port: Port;
  private readonly isTcp: boolean;
  private readonly options: PublishOptions;
  private readonly maxUnreadBytes: number;
  private readonly subscribers = new Set<Peer>();
  private accepted = 0;
  private heartbeats: NodeJS.Timeout | undefined;

  constructor(options: PublishOptions, maxUnreadBytes = MAX_UNREAD_BYTES) {
    this.options = options;
    this.maxUnreadBytes = maxUnreadBytes;
    this.isTcp = options.endpoint.transport === 'tcp';
    this.port = new Port(options, 'publish_port', (socket) => this.accept(socket));
    options.counters.watch('socket', 'publish_port', () => ({
      waiting: [...this.subscribers].reduce((total, { connection }) => total + connection.socket.writableLength, 0),
    }));
  }

  /** Connections that have subscribed to something. */
  get subscriberCount(): number {
    return [...this.subscribers].filter(({ wanted }) => wanted.size > 0).length;
  }

  async listen(): Promise<void> {
    await this.port.listen();
    const { intervalMs = HEARTBEAT_MS, timeoutMs = HEARTBEAT_MS } = this.options.heartbeat ?? {};
    if (intervalMs <= 0 || timeoutMs <= 0) return;
    // Counted in beats, not by the clock, so that a master which was itself held up drops nobody.
    const patience = Math.ceil(timeoutMs / intervalMs);
    let due = 0;
    this.heartbeats = setInterval(() => {
      due = (due + 1) % HEARTBEAT_SHIFTS;
      for (const { connection, shift } of this.subscribers)
        if (shift === due) connection.heartbeat(intervalMs, patience);
    }, intervalMs / HEARTBEAT_SHIFTS);
  }

  /** Sends to every subscriber, or `only` these; with `topics`, to those that asked for one of them. */
  publish(payload: Uint8Array, topics?: ReadonlySet<string>, only?: readonly Subscriber[]): void {
    const untagged = this.isTcp ? encodePublication(payload) : topics ? undefined : encodeMessage([payload]);
    for (const { connection, wanted } of (only as Peer[] | undefined) ?? this.subscribers) {
      if (connection.socket.writableLength > this.maxUnreadBytes) {
        connection.close(new ProtocolError('it does not read its publications'));
      } else if (untagged) {
        if (this.isTcp ? !topics || overlaps(wanted, topics) : wanted.has('')) connection.socket.write(untagged);
      } else {
        for (const topic of (wanted.has('') ? topics : wanted) ?? []) {
          if (topics?.has(topic)) connection.send([Buffer.from(topic), payload]);
        }
      }
    }
  }

  close(): void {
    clearInterval(this.heartbeats);
    this.port.close();
    for (const { connection } of this.subscribers) connection.close();
  }

  private accept(socket: Socket): void {
    const { address } = peerOf(socket);
    const { watcher, endpoint } = this.options;
    const topics = new Set<string>();
    let hasSubscribed = false;
    const maxBytes = this.isTcp ? MAX_IDENTITY_BYTES : MAX_SUBSCRIPTION_BYTES;
    const connection = openConnection(socket, 'PUB', endpoint, maxBytes, {
      onMessage: ([request = Buffer.alloc(0)]) => {
        if (this.isTcp) this.readIdentity(request, topics);
        else readSubscription(request, topics);
        if (hasSubscribed || topics.size === 0) return;
        hasSubscribed = true;
        watcher?.onSubscribed(peer);
      },
      onClose: (error) => {
        this.subscribers.delete(peer);
        watcher?.onGone(peer);
        if (error instanceof ProtocolError && this.options.counters.add('subscribers_dropped')) {
          this.options.log.warning(`Closed a subscriber's connection from ${address}: ${error.message}`);
        }
      },
    });
    const peer: Peer = { address, connection, wanted: topics, shift: this.accepted++ % HEARTBEAT_SHIFTS };
    this.subscribers.add(peer);
  }

  /** A minion that is turned away signs in again, which mends a key that was replaced while it connected. */
  private readIdentity(message: Buffer, wanted: Set<string>): void {
    if (wanted.size > 0) return;
    const id = this.identify(message);
    if (id === undefined) throw new ProtocolError('it did not prove which minion it is');
    wanted.add(id);
  }
}

function readSubscription(request: Buffer, wanted: Set<string>): void {
  const topic = request.toString('latin1', 1);
  if (request[0] === 1) wanted.add(topic);
  else wanted.delete(topic);
  if (wanted.size > MAX_SUBSCRIPTIONS) throw new ProtocolError('it subscribes to too many topics');
}

function overlaps(few: ReadonlySet<string>, many: ReadonlySet<string>): boolean {
  for (const item of few) if (many.has(item)) return true;
  return false;
}
