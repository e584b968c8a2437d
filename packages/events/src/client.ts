import { connect, type Socket } from 'node:net';
import { errorCode, UserError } from '@brine/host';
import type { Dict } from '@brine/values';
import { decodeBody, encodeBody, encodeFrames, FrameReader, type SaltEvent, tagOfBody } from './framing.ts';
import { socketPath } from './paths.ts';

export interface EventSubscription {
  /** Settles when the bus goes away, or after `close`. */
  readonly closed: Promise<void>;
  close(): void;
}

/** Listens to a daemon's bus. Events whose tag `wants` refuses are not decoded. */
export async function subscribeToEvents(
  opts: Dict,
  onEvent: (tag: string, data: Dict) => void,
  wants: (tag: string) => boolean = () => true,
): Promise<EventSubscription> {
  const socket = await connectToDaemon(opts, 'pub');
  const reader = new FrameReader();
  socket.on('data', (chunk) => {
    for (const body of reader.read(chunk)) {
      const event = wants(tagOfBody(body)) ? decodeIfValid(body) : undefined;
      if (event && !socket.destroyed) onEvent(event.tag, event.data);
    }
  });
  return { closed: new Promise((resolve) => socket.once('close', () => resolve())), close: () => socket.destroy() };
}

/** Any local program can write to the bus, and its mistake must not end every reader. */
function decodeIfValid(body: Buffer): SaltEvent | undefined {
  try {
    return decodeBody(body);
  } catch {
    return undefined;
  }
}

/** Puts events on a daemon's bus. */
export async function fireEvents(opts: Dict, events: readonly SaltEvent[]): Promise<void> {
  const socket = await connectToDaemon(opts, 'pull');
  const frames = encodeFrames(events.map(encodeBody), true);
  await new Promise<void>((resolve, reject) => {
    socket.write(frames, (error) => (error ? reject(error) : resolve()));
  }).finally(() => socket.destroy());
}

/** As `fireEvents`, for work that may also be done while the daemon is stopped. It then gives false. */
export async function fireIfRunning(opts: Dict, events: readonly SaltEvent[]): Promise<boolean> {
  try {
    await fireEvents(opts, events);
    return true;
  } catch (error) {
    if (!(error instanceof BusUnavailableError)) throw error;
    return false;
  }
}

/** There is no bus to connect to, or this user may not. */
export class BusUnavailableError extends UserError {}

export function connectToDaemon(opts: Dict, kind: 'pub' | 'pull' | 'ask'): Promise<Socket> {
  const [path, role] = [socketPath(opts, kind), opts.get('__role') === 'minion' ? 'minion' : 'master'];
  return new Promise((resolve, reject) => {
    const socket = connect(path, () => resolve(socket));
    socket.on('error', (error) => {
      const advice =
        errorCode(error) === 'EACCES' ? `Run this as root, or as the ${role}'s user.` : `Is salt-${role} running?`;
      reject(new BusUnavailableError(`Cannot reach the ${role} at ${path} (${errorCode(error)}). ${advice}`));
    });
  });
}
