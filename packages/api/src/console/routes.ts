import { dirname, join } from 'node:path';
import { AccessError } from '@brine/client';
import { bundlePath } from '@brine/host';
import { TargetError } from '@brine/match';
import { openStore, type Store } from '@brine/store';
import { Dict, dictAt, str } from '@brine/values';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Api, Routes } from '../api.ts';
import { streamEvents } from '../event-stream.ts';
import { readBody } from '../http/bodies.ts';
import { asHttpError, HttpError } from '../http/errors.ts';
import { sendFile } from '../http/files.ts';
import { sendBytes } from '../http/replies.ts';
import { Digests } from './jobs/digest.ts';
import { Asked, type Shared, type View } from './view.ts';
import { check } from './views/check.ts';
import { drift } from './views/drift.ts';
import { eventFormat } from './views/events.ts';
import { job, jobStatus, jobs, result } from './views/jobs.ts';
import { changeKeys, keys } from './views/keys.ts';
import { minion, minions } from './views/minions.ts';
import { overview } from './views/overview.ts';
import { preview, run } from './views/run.ts';
import { viewer } from './views/viewer.ts';

/** By their path below `/console/api`. */
const VIEWS: Readonly<Record<string, View>> = {
  viewer,
  overview,
  drift,
  minions,
  minion,
  keys,
  jobs,
  job,
  jobStatus,
  result,
};
const ACTIONS: Readonly<Record<string, View>> = { changeKeys, check, preview, run };

const FILES = ['main.js', 'main.css', 'icon.svg'];
const POLICY = [
  ...["default-src 'none'", "script-src 'self'", "style-src 'self'", "img-src 'self'", "connect-src 'self'"],
  ...["base-uri 'none'", "form-action 'none'", "frame-ancestors 'none'"],
  // No code may turn text into markup.
  ...["require-trusted-types-for 'script'", "trusted-types 'none'"],
].join('; ');
/** An open page asks every few seconds. That is audited this often. */
const AUDIT_MS = 600_000;
const MAX_REMEMBERED_AUDITS = 10_000;

export const consoleRoutes: Routes = (app, api) => {
  if (!api.settings.console) return;
  const addRoutes = async (scope: FastifyInstance): Promise<void> => {
    scope.addHook('onRequest', async (request, reply) => {
      reply.header('Content-Security-Policy', POLICY).header('Referrer-Policy', 'no-referrer');
      reply.removeHeader('Access-Control-Allow-Origin');
      // No other origin can set this header, since none is ever given leave to.
      if (request.method === 'POST' && !request.headers['x-brine-console'])
        throw new HttpError(403, 'Cross-site request refused');
    });
    scope.setErrorHandler(answerFault);
    servePage(scope);
    serveData(scope, api);
  };
  app.register(addRoutes, { prefix: '/console' });
};

function servePage(app: FastifyInstance): void {
  const folder = join(dirname(bundlePath('salt-api')), 'console');
  // The page's addresses are relative, so that it works below any prefix of a proxy.
  app.get('/', ({ url }, reply) =>
    /\/(?:\?|$)/.test(url) ? sendFile(reply, join(folder, 'index.html')) : reply.redirect('console/'),
  );
  for (const name of FILES) app.get(`/${name}`, (_, reply) => sendFile(reply, join(folder, name)));
}

function serveData(app: FastifyInstance, api: Api): void {
  const { sessions, opts } = api;
  const shared = share(api);
  const auditedAt = new Map<string, number>();
  const audit = async ({ session, fields }: Asked, view: string, outcome: 'allowed' | 'denied'): Promise<void> => {
    const subject = str(fields.get('jid') ?? fields.get('id') ?? '').slice(0, 256);
    const key = `${session.token} ${view} ${outcome} ${subject}`;
    if (Date.now() - (auditedAt.get(key) ?? 0) < AUDIT_MS) return;
    if (auditedAt.size >= MAX_REMEMBERED_AUDITS) auditedAt.clear();
    auditedAt.set(key, Date.now());
    await sessions.audit(session, 'view', outcome, { view, subject: subject || undefined });
  };

  for (const [name, view] of Object.entries(VIEWS)) {
    app.get(`/api/${name}`, async (request, reply) => {
      const asked = new Asked(api, shared, request, await sessions.of(request), queryOf(request));
      try {
        const data = await view(asked);
        await audit(asked, name, 'allowed');
        return sendJson(reply, data);
      } catch (error) {
        if (error instanceof HttpError && error.status === 403) await audit(asked, name, 'denied');
        throw error;
      }
    });
  }
  for (const [name, action] of Object.entries(ACTIONS)) {
    app.post(`/api/${name}`, async (request, reply) =>
      sendJson(reply, await action(new Asked(api, shared, request, await sessions.of(request), bodyOf(request)))),
    );
  }
  app.get('/api/methods', (_, reply) => sendJson(reply, dictAt(opts, 'external_auth')?.keys().map(str) ?? []));
  // The token goes into the cookie alone, where no script can read it.
  app.post('/api/login', async (request, reply) => {
    const session = await sessions.logIn(request, bodyOf(request));
    sessions.setCookie(request, reply, session);
    return sendJson(reply, viewer(new Asked(api, shared, request, session, new Dict())));
  });
  app.post('/api/logout', (request, reply) => sessions.logOut(request, reply).then(() => sendJson(reply, null)));
  app.get('/api/events', { exposeHeadRoute: false }, (request, reply) =>
    streamEvents(api, request, reply, eventFormat(str(queryOf(request).get('filter') ?? ''))),
  );
}

function share({ opts, cleanups }: Api): Shared {
  let opening: Promise<Store> | undefined;
  cleanups.add(async () => (await opening?.catch(() => undefined))?.close());
  const store = (): Promise<Store> => {
    opening ??= openStore(opts);
    opening.catch(() => (opening = undefined));
    return opening;
  };
  return { store, digests: new Digests() };
}

function answerFault(error: unknown, _: FastifyRequest, reply: FastifyReply): FastifyReply {
  const isDenial = error instanceof AccessError && error.isDenial;
  const fault = isDenial
    ? new HttpError(403, 'Your rules do not permit this.')
    : error instanceof TargetError
      ? new HttpError(400, error.message)
      : asHttpError(error, reply);
  if (!fault) throw error;
  return reply.status(fault.status).send({ error: fault.message });
}

function queryOf({ url }: FastifyRequest): Dict {
  return new Dict(new URL(url, 'http://localhost').searchParams);
}

function bodyOf(request: FastifyRequest): Dict {
  const body = readBody(request);
  if (body instanceof Dict) return body;
  throw new HttpError(400, 'The body must be a dictionary');
}

function sendJson(reply: FastifyReply, data: unknown): Promise<FastifyReply> {
  return sendBytes(
    reply.type('application/json').header('Cache-Control', 'no-store'),
    Buffer.from(JSON.stringify(data)),
  );
}
