import { chmodSync } from 'node:fs';
import { createServer, type Server, type Socket } from 'node:net';
import { type Counters, errorMessage, type Logger, listenPrivately } from '@brine/host';
import { type Dict, truthy } from '@brine/values';
import { encodeBody, encodeFrames, FrameReader, tagOfBody } from './framing.ts';
import { socketPath } from './paths.ts';

/** What a reader may leave unread before it is disconnected. */
const MAX_UNREAD_BYTES = 256 * 1024 * 1024;

export interface BusOptions {
  readonly opts: Dict;
  readonly log: Logger;
  readonly counters: Counters;
  readonly maxUnreadBytes?: number;
}

/** `body` is the event as it travels; `decodeBody` opens it. A listener must not throw, or take long. */
export type BusListener = (tag: string, body: Buffer) => void;

/** A daemon's event bus: Salt's two sockets in `sock_dir`. */
export class EventBus {
  private readonly options: BusOptions;
  private readonly servers: Server[] = [];
  private readonly readers = new Set<Socket>();
  private readonly writers = new Set<Socket>();
  private readonly listeners: BusListener[] = [];
  private pending: Buffer[] = [];

  constructor(options: BusOptions) {
    this.options = options;
    options.counters.watch('socket', 'event_bus', () => ({
      waiting: [...this.readers].reduce((total, socket) => total + socket.writableLength, 0),
    }));
  }

  async listen(): Promise<void> {
    await this.serve('pub', this.options.opts.get('__role') === 'minion' ? 0o600 : 0o660, this.readers, (socket) =>
      socket.resume(),
    );
    await this.serve('pull', 0o600, this.writers, (socket) => this.readFrom(socket));
  }

  fire(tag: string, data: Dict): void {
    this.broadcast(encodeBody({ tag, data }));
  }

  /** Hears every event within this process, whoever fired it. */
  addListener(listener: BusListener): void {
    this.listeners.push(listener);
  }

  close(): void {
    this.flush();
    for (const server of this.servers) server.close();
    for (const socket of [...this.readers, ...this.writers]) socket.destroy();
  }

  private async serve(kind: 'pub' | 'pull', mode: number, group: Set<Socket>, start: (socket: Socket) => void) {
    const path = socketPath(this.options.opts, kind);
    const server = createServer((socket) => {
      group.add(socket);
      // A command that exits resets its connection; `close` follows every error.
      socket.on('error', () => socket.destroy()).on('close', () => group.delete(socket));
      start(socket);
    });
    this.servers.push(server);
    await listenPrivately(server, path);
    chmodSync(path, mode);
    server.on('error', (error) => this.options.log.error(`Cannot accept a connection to ${path}: ${error.message}`));
  }

  private readFrom(socket: Socket): void {
    const reader = new FrameReader();
    socket.on('data', (chunk) => {
      try {
        for (const body of reader.read(chunk)) {
          this.broadcast(body);
        }
      } catch (error) {
        this.options.log.warning(`Disconnected a writer to the event bus: ${errorMessage(error)}`);
        socket.destroy();
      }
    });
  }

  /** Fires an event that is already encoded. Events of one turn of the loop go out in one write. */
  broadcast(body: Buffer): void {
    if (this.pending.length === 0) setImmediate(() => this.flush());
    this.pending.push(body);
    const tag = tagOfBody(body);
    for (const listener of this.listeners) listener(tag, body);
  }

  private flush(): void {
    if (this.pending.length === 0) return;
    const { opts, counters, log, maxUnreadBytes = MAX_UNREAD_BYTES } = this.options;
    const batch = encodeFrames(this.pending, truthy(opts.get('event_length_prefix')));
    this.pending = [];
    for (const socket of this.readers) {
      if (socket.writableLength <= maxUnreadBytes) socket.write(batch);
      else {
        if (counters.add('event_readers_dropped')) log.warning('Disconnected a reader that ignores the event bus');
        socket.destroy();
      }
    }
  }
}
