import { readFileSync } from 'node:fs';
import { MessageChannel, receiveMessageOnPort, Worker } from 'node:worker_threads';
import { systemCaBundle } from '@brine/host';
import { CommandError } from '@brine/plugin';
import { type Dict, numberAt, str, textAt, textsAt, toBytes, truthy } from '@brine/values';
import { type Exchange, type HttpResponse, httpThread, type Reply, type ThreadData } from './http-thread.ts';

export type { HttpResponse } from './http-thread.ts';

export interface HttpRequest {
  /** May hold `user:password@`, for basic authentication. */
  readonly url: string;
  readonly method?: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string | Uint8Array;
  /** Default: the `verify_ssl` option, which is on. */
  readonly verifySsl?: boolean;
  /** Default: the `ca_bundle` option, or the system's. */
  readonly caBundle?: string;
  /** Paths of a client certificate and, if it is apart, its key. */
  readonly certificate?: readonly string[];
  /** False gives a redirect as the response. */
  readonly followRedirects?: boolean;
  /** An open file that receives the body of a 2xx response as it arrives. */
  readonly fd?: number;
}

const MAX_REDIRECTS = 10;
const MAX_BYTES_IN_MEMORY = 500 * 1024 * 1024;
const REDIRECTS = [301, 302, 303, 307, 308];
/** How long past its own deadline the thread may stay silent before it counts as lost. */
const GRACE_SECONDS = 30;

/** Hides the credentials of each URL in a text. */
export function redactUrl(text: string): string {
  if (!text.includes('@')) return text;
  return text.replace(/\b((?:https?|ftp):\/\/)\S*@/gi, '$1<redacted>@');
}

/**
 * Makes a request and waits for the response, following redirects, with the proxy and limits in `opts`.
 * Any status is a response; only a failure to get one throws.
 */
export function httpRequest(opts: Dict, request: HttpRequest): HttpResponse {
  let url = parseUrl(request.url);
  let method = request.method?.toUpperCase() ?? 'GET';
  let body = request.body === undefined ? undefined : toBytes(request.body);
  const headers: Record<string, string> = { 'user-agent': 'Brine' };
  for (const [name, value] of Object.entries(request.headers ?? {})) headers[name.toLowerCase()] = value;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    if (url.username) headers.authorization = basicAuth(unescapeUrl(url.username), unescapeUrl(url.password));
    url.username = url.password = url.hash = '';
    const response = perform({ url: url.href, method, headers, body, ...settings(opts, request, url) });
    const { location } = response.headers;
    if (!REDIRECTS.includes(response.status) || typeof location !== 'string') return response;
    if (request.followRedirects === false) return response;
    const next = parseUrl(location, url);
    if (next.origin !== url.origin) for (const secret of ['authorization', 'cookie', 'host']) delete headers[secret];
    if (response.status === 303 ? method !== 'HEAD' : response.status < 303 && method === 'POST') {
      [method, body] = ['GET', undefined];
      for (const name of ['content-type', 'content-length']) delete headers[name];
    }
    url = next;
  }
  throw new CommandError(`More than ${MAX_REDIRECTS} redirects`);
}

function parseUrl(text: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw new CommandError(`'${redactUrl(text)}' is not a valid http or https URL`);
}

/** A password may hold a bare percent sign. */
function unescapeUrl(text: string): string {
  return text.replace(/(?:%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());
}

export function basicAuth(user: string, password: string): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
}

function settings(opts: Dict, request: HttpRequest, url: URL): Omit<Exchange, 'url' | 'method' | 'headers' | 'body'> {
  const maxBytes = numberAt(opts, 'http_max_body') ?? 100 * 1024 ** 3;
  return {
    proxy: proxyFor(opts, url),
    tls: url.protocol === 'https:' ? tlsSettings(opts, request) : { rejectUnauthorized: true },
    fd: request.fd,
    maxBytes: request.fd === undefined ? Math.min(maxBytes, MAX_BYTES_IN_MEMORY) : maxBytes,
    connectSeconds: numberAt(opts, 'http_connect_timeout') || 20,
    totalSeconds: numberAt(opts, 'http_request_timeout') || 3600,
  };
}

function proxyFor(opts: Dict, url: URL): Exchange['proxy'] {
  const [host, port] = [textAt(opts, 'proxy_host'), Number(str(opts.get('proxy_port') ?? 0))];
  if (!host || !port || textsAt(opts, 'no_proxy').includes(url.hostname)) return undefined;
  const [user, password] = [opts.get('proxy_username'), opts.get('proxy_password')];
  return {
    host,
    port,
    headers: user && password ? { 'proxy-authorization': basicAuth(str(user), str(password)) } : {},
  };
}

function tlsSettings(opts: Dict, request: HttpRequest): Exchange['tls'] {
  const read = (path: string | undefined): string | undefined => (path ? readFileSync(path, 'utf8') : undefined);
  const [cert, key = cert] = request.certificate ?? textsAt(opts, 'cert');
  return {
    rejectUnauthorized: request.verifySsl ?? truthy(opts.get('verify_ssl') ?? true),
    ca: read(request.caBundle ?? textAt(opts, 'ca_bundle') ?? systemCaBundle()),
    cert: read(cert),
    key: read(key),
  };
}

function perform(exchange: Exchange): HttpResponse {
  const { port1, port2 } = new MessageChannel();
  const workerData: ThreadData = { exchange, port: port2, done: new Int32Array(new SharedArrayBuffer(4)) };
  // tsx, which runs this file unbundled, wraps each function in a call to `__name`.
  const source = `const __name = (f) => f; (${httpThread})(require, require('node:worker_threads').workerData)`;
  const thread = new Worker(source, { eval: true, execArgv: [], workerData, transferList: [port2] });
  // The thread reports its own faults. One that it cannot report ends in the timeout below.
  thread.on('error', () => {}).unref();
  Atomics.wait(workerData.done, 0, 0, (exchange.totalSeconds + GRACE_SECONDS) * 1000);
  const reply: Reply = receiveMessageOnPort(port1)?.message ?? { error: 'Timeout during request' };
  port1.close();
  void thread.terminate();
  if ('error' in reply) throw new CommandError(redactUrl(reply.error));
  return reply;
}
