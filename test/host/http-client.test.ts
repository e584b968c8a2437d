import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { dict } from '@brine/values';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { httpRequest } from '../../packages/library/src/file/source/http.ts';

// The client blocks this thread, so the servers run in another. The certificate needs the openssl program.
const SERVERS = `
const { parentPort, workerData } = require('node:worker_threads');
const answer = (request, response) => {
  const url = new URL(request.url, 'http://unused');
  if (url.pathname === '/redirect') return response.writeHead(+url.searchParams.get('status'), { location: url.searchParams.get('to') }).end();
  if (url.pathname === '/loop') return response.writeHead(302, { location: '/loop' }).end();
  if (url.pathname === '/cut') return response.writeHead(200, { 'content-length': 100 }).write('part', () => response.destroy());
  if (url.pathname === '/silent') return;
  if (url.pathname === '/large') return response.end(Buffer.alloc(3e6, 'x'));
  let body = '';
  request.on('data', (chunk) => (body += chunk));
  request.on('end', () => response.end(JSON.stringify({ method: request.method, url: request.url, body, ...request.headers })));
};
const plain = require('node:http').createServer(answer);
const secure = require('node:https').createServer(workerData, answer);
plain.on('connect', (request, socket) => {
  if (!request.headers['proxy-authorization']) return socket.end('HTTP/1.1 407 No\\r\\n\\r\\n');
  socket.write('HTTP/1.1 200 OK\\r\\n\\r\\n');
  secure.emit('connection', socket);
});
plain.listen(0, '127.0.0.1', () => secure.listen(0, '127.0.0.1', () => parentPort.postMessage([plain.address().port, secure.address().port])));
`;

const folder = fs.mkdtempSync(join(tmpdir(), 'http-client-'));
const [key, cert] = [join(folder, 'key'), join(folder, 'cert')];
let servers: Worker;
let port: number;
let plain: string;
let secure: string;

beforeAll(async () => {
  const request = 'req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });
  servers = new Worker(SERVERS, {
    eval: true,
    workerData: { key: fs.readFileSync(key, 'utf8'), cert: fs.readFileSync(cert, 'utf8') },
  });
  const [ports] = await once(servers, 'message');
  [port, plain, secure] = [ports[0], `http://127.0.0.1:${ports[0]}`, `https://127.0.0.1:${ports[1]}`];
});

afterAll(async () => {
  await servers.terminate();
  fs.rmSync(folder, { recursive: true });
});

const send = (url, request = {}, opts = {}) => httpRequest(dict(opts), { url, ...request });
const echo = (url, request = {}, opts = {}) => JSON.parse(Buffer.from(send(url, request, opts).body).toString());

it('verifies the certificate and the name, unless told not to', () => {
  expect(() => send(secure)).toThrow(/self.signed/);
  expect(send(secure, {}, { ca_bundle: cert }).status).toBe(200);
  expect(() => send(secure.replace('127.0.0.1', 'localhost'), { caBundle: cert })).toThrow('does not match');
  expect(send(secure, { verifySsl: false }).status).toBe(200);
});

it('keeps credentials within their origin', () => {
  const withLogin = plain.replace('//', '//me:p%40ss@');
  expect(echo(`${withLogin}/redirect?status=302&to=/`).authorization).toBe(`Basic ${btoa('me:p@ss')}`);
  expect(echo(`${withLogin}/redirect?status=302&to=${secure}`, { caBundle: cert })).not.toHaveProperty('authorization');
  expect(() => send('http://me:secret@[bad')).toThrow("'http://<redacted>@[bad' is not a valid");
});

it('repeats a POST only where the redirect says so', () => {
  const post = { method: 'POST', body: 'data' };
  expect(echo(`${plain}/redirect?status=307&to=/`, post)).toMatchObject(post);
  expect(echo(`${plain}/redirect?status=302&to=/`, post)).toMatchObject({ method: 'GET', body: '' });
  expect(() => send(`${plain}/loop`)).toThrow('More than 10 redirects');
  expect(() => send(`${plain}/redirect?status=302&to=file:///f`)).toThrow('not a valid http or https URL');
});

it('goes through the proxy, except for hosts in no_proxy', () => {
  const anonymous = { proxy_host: '127.0.0.1', proxy_port: port };
  const proxy = { ...anonymous, proxy_username: 'me', proxy_password: 'pw' };
  expect(echo(`${plain}/a`, {}, proxy)).toMatchObject({
    url: `${plain}/a`,
    'proxy-authorization': `Basic ${btoa('me:pw')}`,
  });
  expect(echo(`${plain}/a`, {}, { ...proxy, no_proxy: ['127.0.0.1'] }).url).toBe('/a');
  expect(echo(secure, { caBundle: cert }, proxy)).not.toHaveProperty('proxy-authorization');
  expect(() => send(secure, {}, proxy)).toThrow(/self.signed/);
  expect(() => send(secure, { caBundle: cert }, anonymous)).toThrow('The proxy answered 407');
});

it('streams to a file, and reports a full disk', () => {
  const [fd, full] = [fs.openSync(join(folder, 'large'), 'w'), fs.openSync('/dev/full', 'w')];
  expect(send(`${plain}/large`, { fd }).body).toHaveLength(0);
  expect(fs.fstatSync(fd).size).toBe(3e6);
  expect(() => send(`${plain}/large`, { fd: full })).toThrow('no space left');
  for (const each of [fd, full]) fs.closeSync(each);
});

it('fails for a response that is cut short, too large or late', () => {
  expect(() => send(`${plain}/cut`)).toThrow('closed before the response was complete');
  expect(() => send(`${plain}/large`, {}, { http_max_body: 1000 })).toThrow('larger than 1000 bytes');
  expect(() => send(`${plain}/silent`, {}, { http_request_timeout: 0.2 })).toThrow('Timeout during request');
});
