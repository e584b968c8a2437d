import { readFileSync } from 'node:fs';
import { createSecureContext, type SecureContextOptions } from 'node:tls';
import { EauthClient } from '@brine/client';
import { openLog } from '@brine/config';
import { Cleanups, Counters, errorMessage, type Logger, listen, UserError } from '@brine/host';
import { type Dict, dict, didYouMean, textsAt } from '@brine/values';
import fastify, { type FastifyInstance } from 'fastify';
import type { Api, Routes } from './api.ts';
import { CLIENTS } from './clients/execute.ts';
import { consoleRoutes } from './console/routes.ts';
import { EventHub } from './event-hub.ts';
import { asHttpError, HttpError, sendErrorPage } from './http/errors.ts';
import { notFound } from './http/files.ts';
import { allowOtherOrigins } from './http/origins.ts';
import { appRoutes, divertBrowser } from './routes/apps.ts';
import { commandRoutes } from './routes/commands.ts';
import { eventRoutes } from './routes/events.ts';
import { loginRoutes } from './routes/login.ts';
import { statsRoutes } from './routes/stats.ts';
import { addressOf, Sessions } from './sessions.ts';
import { readSettings, type Settings } from './settings.ts';

export interface RunningApi {
  readonly url: string;
  stop(): Promise<void>;
}

const ROUTES: readonly Routes[] = [statsRoutes, loginRoutes, commandRoutes, eventRoutes, appRoutes, consoleRoutes];
const MAX_CONNECTIONS = 4096;
/** For a client to send its request. The answer may take as long as the job does. */
const REQUEST_TIMEOUT_MS = 60_000;

/** Starts salt-api. The master need not be up: until it is, requests are answered with 503. */
export async function startApi(opts: Dict, log: Logger): Promise<RunningApi> {
  const settings = readSettings(opts, log);
  checkClients(opts, log);
  const [cleanups, master, events] = [new Cleanups(), new EauthClient(opts), new EventHub(opts)];
  const sessions = new Sessions(opts, settings, master);
  const api: Api = { opts, log, settings, cleanups, master, events, sessions, counters: new Counters() };
  const app = createServer(api);
  for (const part of [master, events]) cleanups.add(() => part.close());
  await app.register(
    async (scope) => {
      for (const addRoutes of ROUTES) addRoutes(scope, api);
    },
    { prefix: settings.rootPrefix },
  );
  await app.ready();
  const { host, port, backlog, tls, rootPrefix } = settings;
  await listen(app.server, { host, port, backlog }, 'rest_cherrypy');
  cleanups.add(() => app.server.close().closeAllConnections());
  const url = `${tls ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}:${port}${rootPrefix}/`;
  return { url, stop: () => cleanups.run() };
}

function createServer({ opts, log, counters, settings }: Api): FastifyInstance {
  const app = fastify({
    ...(settings.tls && { https: certificates(settings.tls) }),
    bodyLimit: settings.maxBodyBytes || Number.MAX_SAFE_INTEGER,
    requestTimeout: REQUEST_TIMEOUT_MS,
    trustProxy: settings.trustedProxies.length > 0 && [...settings.trustedProxies],
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: 4096 },
  }) as FastifyInstance;
  app.server.maxConnections = MAX_CONNECTIONS;
  app.server.on('drop', () => {
    if (counters.add('connections_refused')) log.warning(`Refused a connection: ${MAX_CONNECTIONS} are open`);
  });
  // Routes read the body themselves, into Salt's kinds of value, and only once they know the user.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_, body, done) => done(null, body));

  app.addHook('onRequest', async (request, reply) => {
    allowOtherOrigins(request, reply.header('X-Content-Type-Options', 'nosniff'), settings);
    const allowed = settings.authorizedAddresses;
    if (allowed.length > 0 && !allowed.includes(addressOf(request))) throw new HttpError(403, 'Bad IP');
    return request.method === 'OPTIONS' ? reply.send() : divertBrowser(request, reply, settings);
  });
  const [accessLog, errorLog] = [logTo(opts, settings.accessLog), logTo(opts, settings.errorLog)];
  app.addHook('onResponse', async (request, reply) => {
    // A query may hold a token that a client should not have put there.
    const line = `${addressOf(request)} ${request.method} ${request.url.split('?', 1)[0]} ${reply.statusCode}`;
    if (accessLog) accessLog.info(line);
    else log.debug(line);
  });
  app.setNotFoundHandler((_, reply) => sendErrorPage(reply, notFound()));
  app.setErrorHandler((error, request, reply) => {
    const fault = asHttpError(error, reply);
    if (fault) return sendErrorPage(reply, fault);
    (errorLog ?? log).error(`${request.method} ${request.routeOptions.url} failed: ${(error as Error).stack ?? error}`);
    return reply.status(500).send({ status: 500, return: 'An unexpected error occurred' });
  });
  return app;
}

function certificates({ certificate, key, chain }: NonNullable<Settings['tls']>): SecureContextOptions {
  try {
    const cert = [certificate, ...(chain ? [chain] : [])].map((path) => readFileSync(path, 'utf8')).join('\n');
    const options = { cert, key: readFileSync(key) };
    createSecureContext(options);
    return options;
  } catch (error) {
    throw new UserError(
      `rest_cherrypy: cannot use the certificate ${certificate} with the key ${key}: ${errorMessage(error)}`,
    );
  }
}

function logTo(opts: Dict, path: string | undefined): Logger | undefined {
  const changes = dict({ log_file: path, log_level_logfile: 'info', log_fmt_logfile: '%(asctime)s %(message)s' });
  return path === undefined ? undefined : openLog(opts.copy().update(changes), { console: false });
}

function checkClients(opts: Dict, log: Logger): void {
  const names = textsAt(opts, 'netapi_enable_clients');
  if (names.length === 0) log.warning("'netapi_enable_clients' is empty, so no command can be run through salt-api");
  for (const name of names.filter((each) => !CLIENTS.has(each))) {
    log.warning(`netapi_enable_clients: Brine has no client '${name}'.${didYouMean(name, CLIENTS.keys())}`);
  }
}
