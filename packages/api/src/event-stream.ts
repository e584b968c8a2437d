import type { OutgoingHttpHeaders } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import type { EventSubscription } from '@brine/events';
import { type Dict, numberAt, truthy } from '@brine/values';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Api } from './api.ts';
import { HttpError } from './http/errors.ts';
import type { Session } from './sessions.ts';

/** What a client may leave unread before it is disconnected. */
const MAX_UNREAD_BYTES = 16 * 1024 * 1024;
const RECHECK_MS = 10_000;
const RESUBSCRIBE_MS = 250;

export interface StreamFormat {
  wants(tag: string): boolean;
  /** One message of Server-Sent Events, with its blank line. Empty text leaves the event out. */
  message(tag: string, data: Dict): string;
}

export function mayWatchEvents({ opts }: Api, { acl }: Session): boolean {
  return acl.allowsEvents || truthy(opts.get('events_insecure_auth'));
}

/** Sends the bus's events until the client leaves or its session ends. It waits out a restart of the master. */
export async function streamEvents(
  api: Api,
  request: FastifyRequest,
  reply: FastifyReply,
  format: StreamFormat,
): Promise<void> {
  const session = await api.sessions.of(request);
  const isAllowed = mayWatchEvents(api, session);
  await api.sessions.audit(session, 'events', isAllowed ? 'allowed' : 'denied');
  if (!isAllowed) throw new HttpError(401, "No permission -- the event stream needs the rule '@events'");

  const out = reply.raw;
  const expiresAt = (numberAt(session.data, 'expire') ?? 0) * 1000;
  const send = (text: string): void => {
    if (text === '' || out.writableEnded || out.destroyed) return;
    if (Date.now() >= expiresAt) out.end();
    else if (out.writableLength <= MAX_UNREAD_BYTES) out.write(text);
    else {
      if (api.counters.add('event_streams_dropped'))
        api.log.warning(`Disconnected ${session.address}, which does not read its events`);
      out.destroy();
    }
  };
  const recheck = (): Promise<unknown> =>
    api.sessions.of(request).then(
      (current) => mayWatchEvents(api, current) || out.end(),
      // While the master is away there are no events to keep from anyone.
      (error) => error instanceof HttpError && out.end(),
    );
  const isLogout = (tag: string): boolean => tag === 'brine/audit/logout/allowed';
  const onEvent = (tag: string, data: Dict): void => {
    if (isLogout(tag) && data.get('user') === session.name) void recheck();
    if (!isLogout(tag) || format.wants(tag)) send(format.message(tag, data));
  };
  const subscribe = (): Promise<EventSubscription> =>
    api.events.subscribe(onEvent, (tag) => isLogout(tag) || format.wants(tag));

  let subscription: EventSubscription | undefined = await subscribe();
  // The last header keeps nginx from holding events back.
  reply
    .type('text/event-stream;charset=utf-8')
    .header('Cache-Control', 'no-cache')
    .header('X-Accel-Buffering', 'no')
    .hijack();
  out.writeHead(200, reply.getHeaders() as OutgoingHttpHeaders).write('retry: 400\n');
  const timer = setInterval(() => {
    // A comment, without a blank line: it keeps proxies from giving up, and is no message to any client.
    send(':\n');
    void recheck();
  }, RECHECK_MS);
  out.once('close', () => subscription?.close());
  while (!out.destroyed && !out.writableEnded) {
    await subscription?.closed;
    await delay(RESUBSCRIBE_MS);
    await recheck();
    subscription = out.destroyed ? undefined : await subscribe().catch(() => undefined);
  }
  subscription?.close();
  clearInterval(timer);
}
