import { withLengthPrefix } from '@brine/host';
import { pack, unpack, type Value } from '@brine/values';

/** The worker's end of its socket to the daemon. */
export const CHANNEL_FD = 3;

export const MAX_WORKER_MESSAGE_BYTES = 1024 * 1024 * 1024;

/** `call` starts a task, or asks the daemon for a service. Each is answered by `value` or `error`; `tell` is not. */
export type Message =
  | [kind: 'call', name: string, argument: Value]
  | [kind: 'tell', name: string, argument: Value]
  | [kind: 'value', value: Value]
  | [kind: 'error', errorKind: string, message: string]
  | [kind: 'log', level: string, name: string, message: string];

export function encodeMessage(message: Message): Buffer {
  return withLengthPrefix(pack(message, 'exact'));
}

export function decodeMessage(bytes: Buffer): Message {
  return unpack(bytes, { dialect: 'exact' }) as Message;
}
