import { dial, UnreachableError } from './dial.ts';
import { type Endpoint, pulseOf } from './endpoint.ts';
import { HEARTBEAT_MS } from './limits.ts';

export interface Subscription {
  /** Settles, with the reason, when the connection ends. */
  readonly ended: Promise<UnreachableError>;
  close(): void;
}

/**
 * Connects to the master's publish port. It does not reconnect: its owner must sign in again first.
 * ZeroMQ uses `topics`, and `tcp` the `subscriberIdentity`.
 */
export function subscribe(
  endpoint: Endpoint,
  topics: readonly string[],
  onPublication: (payload: Buffer, topic: string | undefined) => void,
  identity?: Uint8Array,
): Promise<Subscription> {
  const [intervalMs, patience] = pulseOf(endpoint) ?? [HEARTBEAT_MS, 1];
  return new Promise((resolve, reject) => {
    if (endpoint.transport === 'tcp' && !identity) throw new Error("A 'tcp' subscriber must say who it is");
    let end: (reason: UnreachableError) => void;
    const ended = new Promise<UnreachableError>((settle) => {
      end = settle;
    });
    const connection = dial(endpoint, 'SUB', {
      onReady: () => {
        connection.subscribe(topics, identity);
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
    const heartbeats = setInterval(() => connection.heartbeat(intervalMs, patience), intervalMs).unref();
  });
}
