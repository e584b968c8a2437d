import type { ClientRequest, IncomingMessage, RequestOptions } from 'node:http';
import type { Socket } from 'node:net';
import type { MessagePort } from 'node:worker_threads';

/** One request, without redirects. */
export interface Exchange {
  readonly url: string;
  readonly method: string;
  readonly headers: Record<string, string>;
  readonly body: Uint8Array | undefined;
  readonly proxy:
    | { readonly host: string; readonly port: number; readonly headers: Record<string, string> }
    | undefined;
  readonly tls: { rejectUnauthorized: boolean; ca?: string; cert?: string; key?: string };
  /** Receives the body of a 2xx response, which otherwise comes back in the reply. */
  readonly fd: number | undefined;
  readonly maxBytes: number;
  readonly connectSeconds: number;
  readonly totalSeconds: number;
}

export interface HttpResponse {
  readonly status: number;
  readonly reason: string;
  /** By lower-case name. */
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  readonly body: Uint8Array;
}

export type Reply = HttpResponse | { readonly error: string };

export interface ThreadData {
  readonly exchange: Exchange;
  readonly port: MessagePort;
  readonly done: Int32Array;
}

/** The body of the helper thread. It is started from its own source text, so it may use nothing from outside itself. */
export function httpThread(load: NodeJS.Require, { exchange, port, done }: ThreadData): void {
  const http: typeof import('node:http') = load('node:http');
  const { proxy, method, headers } = exchange;
  const url = new URL(exchange.url);
  const secure = url.protocol === 'https:';
  const target = { host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || (secure ? 443 : 80)) };

  // In a thread, `exit` ends only the thread, and with it every socket.
  const finish = (reply: Reply): never => {
    port.postMessage(reply);
    Atomics.store(done, 0, 1);
    Atomics.notify(done, 0);
    process.exit();
  };
  const fail = (error: Error & { code?: string }): never => finish({ error: error.message || String(error.code) });
  process.on('uncaughtException', fail);
  setTimeout(() => finish({ error: 'Timeout during request' }), exchange.totalSeconds * 1000);
  const connecting = setTimeout(() => finish({ error: 'Timeout while connecting' }), exchange.connectSeconds * 1000);

  const receive = (response: IncomingMessage): void => {
    const { statusCode: status = 0, statusMessage: reason = '' } = response;
    const fd = status >= 200 && status < 300 ? exchange.fd : undefined;
    const chunks: Buffer[] = [];
    let size = 0;
    response.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size > exchange.maxBytes) finish({ error: `The response is larger than ${exchange.maxBytes} bytes` });
      if (fd === undefined) chunks.push(chunk);
      else load('node:fs').writeFileSync(fd, chunk);
    });
    response.on('error', () => finish({ error: 'The connection closed before the response was complete' }));
    response.on('end', () => finish({ status, reason, headers: response.headers, body: Buffer.concat(chunks) }));
  };
  const send = (request: ClientRequest, body?: Uint8Array): void => {
    request.on('socket', (socket) => socket.once('connect', () => clearTimeout(connecting)));
    request.on('error', fail).end(body);
  };
  const options: RequestOptions = { ...target, method, headers, path: url.pathname + url.search };
  const sendSecurely = (socket?: Socket): void =>
    send(load('node:https').request({ ...options, ...exchange.tls, socket }, receive), exchange.body);

  if (secure && proxy) {
    const path = `${url.hostname}:${target.port}`;
    const tunnel = http.request({ ...proxy, method: 'CONNECT', path, headers: { ...proxy.headers, host: path } });
    tunnel.on('connect', ({ statusCode }, socket) =>
      statusCode === 200 ? sendSecurely(socket) : finish({ error: `The proxy answered ${statusCode}` }),
    );
    send(tunnel);
  } else if (secure) {
    sendSecurely();
  } else {
    const viaProxy = proxy && { ...proxy, path: url.href, headers: { host: url.host, ...headers, ...proxy.headers } };
    send(http.request({ ...options, ...viaProxy }, receive), exchange.body);
  }
}
