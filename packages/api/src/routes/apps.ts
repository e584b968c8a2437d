import { join } from 'node:path';
import { isInside } from '@brine/host';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Routes } from '../api.ts';
import { notFound, sendFile } from '../http/files.ts';
import { acceptedTypes } from '../http/replies.ts';
import type { Settings } from '../settings.ts';

/** The operator's own web application, such as SaltGUI. Its files need no login. */
export const appRoutes: Routes = (app, { settings }) => {
  const { app: page, appPath, staticFolder, staticPath, favicon } = settings;
  if (page) for (const path of [appPath, `${appPath}/*`]) app.get(path, (_, reply) => sendFile(reply, page));
  if (favicon) app.get('/favicon.ico', (_, reply) => sendFile(reply, favicon));
  if (!staticFolder) return;
  app.get<{ Params: { '*': string } }>(`${staticPath}/*`, ({ params }, reply) => {
    const path = join(staticFolder, params['*']);
    if (!isInside(staticFolder, path)) throw notFound();
    return sendFile(reply, path);
  });
};

/** A browser that opens an address of the API gets the application instead; without one, `/` leads to the console. */
export function divertBrowser(
  request: FastifyRequest,
  reply: FastifyReply,
  settings: Settings,
): Promise<FastifyReply> | FastifyReply | undefined {
  const { app: page, rootPrefix, staticPath } = settings;
  const [whole = ''] = request.url.split('?');
  if (request.method !== 'GET' || acceptedTypes(request)[0] !== 'text/html' || !whole.startsWith(rootPrefix))
    return undefined;
  const path = whole.slice(rootPrefix.length);
  if (page)
    return [staticPath, '/console'].some((own) => `${path}/`.startsWith(`${own}/`)) ? undefined : sendFile(reply, page);
  return settings.console && path.length <= 1 ? reply.redirect(`${rootPrefix}/console/`) : undefined;
}
