import { dial, UnreachableError } from './dial.ts';
import type { Endpoint } from './endpoint.ts';
import { HEARTBEAT_MS } from './limits.ts';

export interface Subscription {
  /** Settles, with the reason, when the connection ends. */
  readonly ended: Promise<UnreachableError>;
  close(): void;
}

/** Connects a ZeroMQ SUB to the master's publish port. It does not reconnect: its owner must sign in again first. */
export function subscribe(
  endpoint: Endpoint,
  topics: readonly string[],
  onPublication: (payload: Buffer, topic: string | undefined) => void,
): Promise<Subscription> {
  return new Promise((resolve, reject) => {
    const ended = new Promise<UnreachableError>((end) => {
      const heartbeats = setInterval(() => connection.heartbeat(), HEARTBEAT_MS).unref();
      const connection = dial(endpoint, 'SUB', {
        onReady: () => {
          for (const topic of topics) connection.subscribe(Buffer.from(topic));
          resolve({ ended, close: () => connection.close() });
        },
        onMessage: (parts) => onPublication(parts.at(-1) as Buffer, parts.at(-2)?.toString()),
        onClose: (error) => {
          clearInterval(heartbeats);
          const reason = new UnreachableError(endpoint, error);
          reject(reason);
          end(reason);
        },
      });
    });
  });
}
