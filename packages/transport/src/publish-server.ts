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

/** The master's publish port: a ZeroMQ PUB. */
export class PublishServer {
  private readonly server: Server;
  private readonly options: ServerOptions;
  private readonly maxUnreadBytes: number;
  /** Each connection, with its topics. Salt subscribes to whole topics, or to the empty one for everything. */
  private readonly subscribers = new Map<Connection, Set<string>>();
  private heartbeats: NodeJS.Timeout | undefined;

  constructor(options: ServerOptions, maxUnreadBytes = MAX_UNREAD_BYTES) {
    this.options = options;
    this.maxUnreadBytes = maxUnreadBytes;
    this.server = createServer(socketOptions(options.endpoint), (socket) => this.accept(socket));
  }

  /** Connections that have subscribed to something. */
  get subscriberCount(): number {
    return [...this.subscribers.values()].filter((topics) => topics.size > 0).length;
  }

  async listen(): Promise<void> {
    const { endpoint, backlog, log } = this.options;
    await listen(this.server, { host: endpoint.host, port: endpoint.port, backlog }, 'publish_port');
    this.server.on('error', (error) => log.error(`Cannot accept a subscriber: ${error.message}`));
    this.heartbeats = setInterval(() => {
      for (const connection of this.subscribers.keys()) connection.heartbeat();
    }, HEARTBEAT_MS);
  }

  /** Sends to every subscriber; with `topics`, to those that asked for one of them. */
  publish(payload: Uint8Array, topics?: ReadonlySet<string>): void {
    const untagged = topics ? undefined : encodeMessage([payload]);
    for (const [connection, wanted] of this.subscribers) {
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
    for (const connection of this.subscribers.keys()) connection.close();
  }

  private accept(socket: Socket): void {
    const { address } = peerOf(socket);
    const topics = new Set<string>();
    const connection: Connection = new Connection(socket, 'PUB', MAX_SUBSCRIPTION_BYTES, {
      onMessage: ([request]) => {
        const topic = request?.toString('latin1', 1) ?? '';
        if (request?.[0] === 1) topics.add(topic);
        else topics.delete(topic);
        if (topics.size > MAX_SUBSCRIPTIONS) throw new ProtocolError('it subscribes to too many topics');
      },
      onClose: (error) => {
        this.subscribers.delete(connection);
        if (error instanceof ProtocolError && this.options.counters.add('subscribers_dropped')) {
          this.options.log.warning(`Closed a subscriber's connection from ${address}: ${error.message}`);
        }
      },
    });
    this.subscribers.set(connection, topics);
  }
}
