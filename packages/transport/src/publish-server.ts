import { createHash } from 'node:crypto';
import { createServer, type Server, type Socket } from 'node:net';
import { listen } from '@brine/host';
import { peerOf, socketOptions } from './endpoint.ts';
import { HEARTBEAT_MS, MAX_UNREAD_BYTES } from './limits.ts';
import type { ServerOptions } from './request-server.ts';
import { Connection } from './zmtp/connection.ts';
import { encodeMessage, ProtocolError } from './zmtp/frames.ts';

/** Under `zmq_filtering`, the topic of a publication for everyone. */
export const BROADCAST_TOPIC = 'broadcast';

/** Under `zmq_filtering`, the topic of a publication for one minion. */
export function minionTopic(id: string): string {
  return createHash('sha1').update(id).digest('hex');
}

const MAX_SUBSCRIPTION_BYTES = 256;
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
  /** Salt subscribes to whole topics, or to the empty one for everything. */
  readonly wanted: Set<string>;
  readonly shift: number;
}

/** The master's publish port: a ZeroMQ PUB. */
export class PublishServer {
  private readonly server: Server;
  private readonly options: PublishOptions;
  private readonly maxUnreadBytes: number;
  private readonly subscribers = new Set<Peer>();
  private accepted = 0;
  private heartbeats: NodeJS.Timeout | undefined;

  constructor(options: PublishOptions, maxUnreadBytes = MAX_UNREAD_BYTES) {
    this.options = options;
    this.maxUnreadBytes = maxUnreadBytes;
    this.server = createServer(socketOptions(options.endpoint), (socket) => this.accept(socket));
    options.counters.watch('socket', 'publish_port', () => ({
      waiting: [...this.subscribers].reduce((total, { connection }) => total + connection.socket.writableLength, 0),
    }));
  }

  /** Connections that have subscribed to something. */
  get subscriberCount(): number {
    return [...this.subscribers].filter(({ wanted }) => wanted.size > 0).length;
  }

  async listen(): Promise<void> {
    const { endpoint, backlog, log, heartbeat } = this.options;
    await listen(this.server, { host: endpoint.host, port: endpoint.port, backlog }, 'publish_port');
    this.server.on('error', (error) => log.error(`Cannot accept a subscriber: ${error.message}`));
    const { intervalMs = HEARTBEAT_MS, timeoutMs = HEARTBEAT_MS } = heartbeat ?? {};
    if (intervalMs <= 0 || timeoutMs <= 0) return;
    // Counted in beats, not by the clock, so that a master which was itself held up drops nobody.
    const patience = Math.ceil(timeoutMs / intervalMs);
    let due = 0;
    this.heartbeats = setInterval(() => {
      due = (due + 1) % HEARTBEAT_SHIFTS;
      for (const { connection, shift } of this.subscribers) if (shift === due) connection.heartbeat(patience);
    }, intervalMs / HEARTBEAT_SHIFTS);
  }

  /** Sends to every subscriber, or `only` these; with `topics`, to those that asked for one of them. */
  publish(payload: Uint8Array, topics?: ReadonlySet<string>, only?: readonly Subscriber[]): void {
    const untagged = topics ? undefined : encodeMessage([payload]);
    for (const { connection, wanted } of (only as Peer[] | undefined) ?? this.subscribers) {
      if (connection.socket.writableLength > this.maxUnreadBytes) {
        connection.close(new ProtocolError('it does not read its publications'));
      } else if (untagged) {
        if (wanted.has('')) connection.socket.write(untagged);
      } else {
        for (const topic of (wanted.has('') ? topics : wanted) ?? []) {
          if (topics?.has(topic)) connection.send([Buffer.from(topic), payload]);
        }
      }
    }
  }

  close(): void {
    clearInterval(this.heartbeats);
    this.server.close();
    for (const { connection } of this.subscribers) connection.close();
  }

  private accept(socket: Socket): void {
    const { address } = peerOf(socket);
    const { watcher } = this.options;
    const topics = new Set<string>();
    let hasSubscribed = false;
    const connection: Connection = new Connection(socket, 'PUB', MAX_SUBSCRIPTION_BYTES, {
      onMessage: ([request]) => {
        const topic = request?.toString('latin1', 1) ?? '';
        if (request?.[0] === 1) topics.add(topic);
        else topics.delete(topic);
        if (topics.size > MAX_SUBSCRIPTIONS) throw new ProtocolError('it subscribes to too many topics');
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
}
