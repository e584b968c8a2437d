import { fireEvents } from '@brine/events';
import { Dict, dict, truthy } from '@brine/values';
import type { FastifyRequest } from 'fastify';
import type { Routes } from '../api.ts';
import { streamEvents } from '../event-stream.ts';
import { bodyText, readBody } from '../http/bodies.ts';
import { HttpError } from '../http/errors.ts';
import { answering, jsonText } from '../http/replies.ts';
import { addressOf } from '../sessions.ts';

/** Whoever reads the bus must not learn the sender's session. */
const WITHHELD_HEADERS = ['x-auth-token', 'cookie'];
const MAX_TAG_LENGTH = 1024;

/** The bus in both directions: the stream of events, and the webhook. */
export const eventRoutes: Routes = (app, api) => {
  // Many clients may want the same event.
  const messages = new WeakMap<Dict, string>();
  const message = (tag: string, data: Dict): string => {
    const text =
      messages.get(data) ?? `tag: ${tag.replace(/[\r\n]/g, ' ')}\ndata: ${jsonText(dict({ data, tag }))}\n\n`;
    messages.set(data, text);
    return text;
  };
  app.get('/events', { exposeHeadRoute: false }, (request, reply) => {
    if (/\?./.test(request.url)) {
      throw new HttpError(
        400,
        "/events takes no query. Send the token as the header 'X-Auth-Token', or as the cookie.",
      );
    }
    return streamEvents(api, request, reply, { wants: () => true, message });
  });

  const hook = answering(async (request) => {
    const address = addressOf(request);
    const sender = api.settings.openWebhook ? { name: null, address } : await api.sessions.of(request);
    const steps = ((request.params as { '*'?: string })['*'] ?? '').split('/').filter(Boolean);
    const tag = ['salt/netapi/hook', ...steps].join('/');
    if (tag.length > MAX_TAG_LENGTH || /\p{Cc}/u.test(tag))
      throw new HttpError(400, 'This path cannot be part of a tag');
    const post = readBody(request);
    const data = dict({ body: bodyText(request), post: truthy(post) ? post : {}, headers: headersOf(request) });
    await fireEvents(api.opts, [{ tag, data }]);
    await api.sessions.audit(sender, 'hook', 'allowed', { tag });
    return { success: true };
  });
  app.post(api.settings.webhookPath, hook).post(`${api.settings.webhookPath}/*`, hook);
};

/** Reactors look headers up by CherryPy's spelling, such as `X-Github-Event`. */
function headersOf(request: FastifyRequest): Dict {
  const titled = (name: string): string => name.replace(/(?<![a-z])[a-z]/g, (letter) => letter.toUpperCase());
  const sent = Object.entries(request.headers).filter(([name]) => !WITHHELD_HEADERS.includes(name));
  return new Dict(sent.map(([name, value]) => [titled(name), String(value)])).set('Remote-Addr', addressOf(request));
}
