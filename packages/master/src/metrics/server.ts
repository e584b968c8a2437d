import { createServer, type IncomingMessage } from 'node:http';
import { errorMessage, listen } from '@brine/host';
import type { MasterCore } from '../core.ts';
import type { Monitor } from '../health/monitor.ts';
import { Instruments } from './instruments.ts';
import { JobMetrics } from './job-metrics.ts';
import { masterMetrics } from './master-metrics.ts';
import type { MetricsSettings } from './settings.ts';

type Reply = { status: number; text: string; type?: string };

const MAX_CONNECTIONS = 64;
const TIMEOUT_MS = 30_000;
/** The port takes no password, so the work that a caller can cause is limited to once in this time. */
const REUSE_MS = 500;

/** Serves `/metrics`, `/healthz` and `/readyz`. This file, and the library behind it, load only when metrics are on. */
export async function serveMetrics(core: MasterCore, monitor: Monitor, settings: MetricsSettings): Promise<void> {
  const routes = new Map<string, () => Promise<Reply>>([
    ['/metrics', reusing(scraper(core, monitor, settings))],
    ['/healthz', async () => ({ status: 200, text: 'ok\n' })],
    ['/readyz', reusing(readiness(core))],
  ]);
  const answer = async ({ method, url = '' }: IncomingMessage): Promise<Reply> => {
    const route = routes.get(url.split('?')[0] ?? '');
    if (!route) return { status: 404, text: `Try ${[...routes.keys()].join(', ')}\n` };
    return method === 'GET' || method === 'HEAD' ? route() : { status: 405, text: 'Use GET\n' };
  };
  const fail = (error: unknown): Reply => {
    if (core.counters.add('scrapes_failed')) core.log.error(`Cannot gather metrics: ${errorMessage(error)}`);
    return { status: 500, text: "See the master's log\n" };
  };
  const server = createServer({ requestTimeout: TIMEOUT_MS }, async (request, response) => {
    const { status, text, type = 'text/plain; charset=utf-8' } = await answer(request).catch(fail);
    response.writeHead(status, { 'content-type': type, allow: 'GET, HEAD', 'x-content-type-options': 'nosniff' });
    response.end(text);
  });
  server.maxConnections = MAX_CONNECTIONS;
  server.timeout = TIMEOUT_MS;
  core.cleanups.add(() => server.close().closeAllConnections());
  await listen(server, { host: settings.host, port: settings.port }, 'metrics.prometheus');
  server.on('error', (error) => core.log.error(`Cannot accept a connection for metrics: ${error.message}`));
}

function scraper(core: MasterCore, monitor: Monitor, { maxMinions }: MetricsSettings): () => Promise<Reply> {
  const make = new Instruments();
  const jobs = new JobMetrics(core, make, maxMinions);
  for (const { id, lastAnswer, highstate } of monitor.standings.survey()) {
    jobs.restore(id, lastAnswer, highstate?.result);
  }
  const refresh = masterMetrics(core, monitor, make);
  return async () => {
    jobs.keepOnly(new Set(core.keyring.accepted.ids()));
    await refresh();
    return { status: 200, text: await make.registry.metrics(), type: make.registry.contentType };
  };
}

/** Ready means that a job could be published: the ports are open, and the store takes a write. */
function readiness({ activity, store, cluster }: MasterCore): () => Promise<Reply> {
  let isListening = false;
  activity.once('ready', () => (isListening = true));
  return async () => {
    if (!isListening) return { status: 503, text: 'starting\n' };
    if (cluster?.isServing === false) return { status: 503, text: 'out of the cluster\n' };
    return store.documents.put('health/ready', '', Date.now()).then(
      () => ({ status: 200, text: 'ready\n' }),
      (error) => ({ status: 503, text: `the store cannot be written: ${errorMessage(error)}\n` }),
    );
  };
}

function reusing(work: () => Promise<Reply>): () => Promise<Reply> {
  let latest: { at: number; reply: Promise<Reply> } | undefined;
  return () => {
    if (!latest || performance.now() - latest.at > REUSE_MS) latest = { at: performance.now(), reply: work() };
    return latest.reply;
  };
}
