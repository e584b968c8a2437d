import { UserError } from '@brine/host';
import type { Connection } from './connection.ts';
import { dial, UnreachableError } from './dial.ts';
import { type Endpoint, pulseOf } from './endpoint.ts';
import { MAX_MESSAGE_BYTES } from './limits.ts';

/** A master whose host went down could not hang up. Once it is back, the next packet brings a reset. */
const NUDGE_MS = 5000;

/** A connection to the request port, which carries one request at a time. */
class Line {
  private readonly connection: Connection;
  private readonly endpoint: Endpoint;
  private ready = false;
  private current: { request: Uint8Array; resolve(reply: Buffer): void; reject(error: Error): void } | undefined;

  constructor(endpoint: Endpoint, onClose: () => void) {
    this.endpoint = endpoint;
    this.connection = dial(endpoint, 'REQ', {
      onReady: () => {
        this.ready = true;
        if (this.current) this.connection.request(this.current.request);
      },
      onMessage: (parts) => this.current?.resolve(parts.at(-1) as Buffer),
      onClose: (error) => {
        onClose();
        this.current?.reject(new UnreachableError(this.endpoint, error));
      },
    });
  }

  async exchange(request: Uint8Array, timeoutMs: number): Promise<Buffer> {
    const timer = setTimeout(() => this.connection.close(new Error(`no answer in ${timeoutMs / 1000} s`)), timeoutMs);
    const [intervalMs, patience] = pulseOf(this.endpoint) ?? [NUDGE_MS, Number.POSITIVE_INFINITY];
    const nudges = setInterval(() => {
      // A heartbeat that waits behind a large request says nothing of the master.
      if (this.connection.socket.writableLength === 0) this.connection.heartbeat(intervalMs, patience);
    }, intervalMs);
    try {
      return await new Promise((resolve, reject) => {
        this.current = { request, resolve, reject };
        if (this.ready) this.connection.request(request);
      });
    } finally {
      clearTimeout(timer);
      clearInterval(nudges);
      this.current = undefined;
    }
  }

  get isOpen(): boolean {
    return !this.connection.socket.destroyed;
  }

  close(): void {
    this.connection.close();
  }
}

/** Sends requests to the master. Each has a connection to itself while it waits; one is kept for the next. */
export class RequestClient {
  readonly endpoint: Endpoint;
  private readonly lines = new Set<Line>();
  private spare: Line | undefined;

  constructor(endpoint: Endpoint) {
    this.endpoint = endpoint;
  }

  async request(payload: Uint8Array, timeoutMs: number): Promise<Buffer> {
    if (payload.length > MAX_MESSAGE_BYTES) {
      throw new UserError(`A message of ${payload.length} bytes is over the limit of ${MAX_MESSAGE_BYTES}`);
    }
    const line = this.spare?.isOpen ? this.spare : this.open();
    this.spare = undefined;
    const reply = await line.exchange(payload, timeoutMs);
    this.keep(line);
    return reply;
  }

  close(): void {
    for (const line of this.lines) line.close();
  }

  private open(): Line {
    const line: Line = new Line(this.endpoint, () => this.lines.delete(line));
    this.lines.add(line);
    return line;
  }

  private keep(line: Line): void {
    this.spare?.close();
    this.spare = line;
  }
}
