import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { Counters, Logger } from '@brine/host';
import { afterEach, expect, it } from 'vitest';
import * as zmq from 'zeromq';
import { freePort } from '../../../test/support/fleet.ts';
import { waitFor } from '../../../test/support/wait.ts';
import { PublishServer, RequestClient, RequestServer, subscribe } from '../src/index.ts';
import { encodeMessage, encodeReady, greeting } from '../src/zmtp/frames.ts';

const opened: { close(): void }[] = [];
const open = <T extends { close(): void }>(thing: T) => opened[opened.push(thing) - 1] as T;
afterEach(() => {
  for (const thing of opened.splice(0)) thing.close();
});

async function place() {
  const endpoint = { host: '127.0.0.1', port: await freePort() };
  const options = { endpoint, backlog: 16, log: new Logger(() => {}), counters: new Counters() };
  return { ...options, options, url: `tcp://127.0.0.1:${endpoint.port}` };
}

/** A peer that shakes hands, and then does as the test says. */
function rawPeer(port: number, type: 'REQ' | 'SUB') {
  const socket = connect(port, '127.0.0.1').on('error', () => {});
  socket.write(Buffer.concat([greeting(), encodeReady(type)]));
  open({ close: () => socket.destroy() });
  return socket;
}

const SIZES = [0, 255, 256, 3_000_000];
const reversed = async (request: Buffer) => Buffer.from(request).reverse();

it("answers libzmq's REQ, and knows that it is local", async () => {
  const { options, url } = await place();
  const peers: unknown[] = [];
  await open(new RequestServer(options, (request, peer) => reversed(request).finally(() => peers.push(peer)))).listen();
  const client = open(new zmq.Request({ linger: 0 }));
  client.connect(url);
  for (const payload of SIZES.map((size) => randomBytes(size))) {
    await client.send(payload);
    expect((await client.receive())[0].reverse().equals(payload)).toBe(true);
  }
  expect(peers[0]).toEqual({ address: '127.0.0.1', isLocal: true });
});

it("asks libzmq's REP, several requests at once", async () => {
  const { endpoint, url } = await place();
  const server = open(new zmq.Reply({ linger: 0 }));
  await server.bind(url);
  const client = open(new RequestClient(endpoint));
  const payloads = SIZES.map((size) => randomBytes(size));
  const replies = Promise.all(payloads.map((payload) => client.request(payload, 20_000)));
  for (const _ of SIZES) await server.send((await server.receive())[0]);
  expect((await replies).map((reply, index) => reply.equals(payloads[index]))).toEqual(SIZES.map(() => true));
});

it("publishes to libzmq's SUB by topic", async () => {
  const { options, url } = await place();
  const server = open(new PublishServer(options));
  await server.listen();
  const client = open(new zmq.Subscriber({ linger: 0 }));
  client.subscribe('mine');
  client.connect(url);
  await waitFor('the subscription', () => server.subscriberCount === 1);
  server.publish(Buffer.from('untagged'));
  server.publish(Buffer.from('not for it'), new Set(['other']));
  server.publish(Buffer.from('for it'), new Set(['other', 'mine']));
  expect((await client.receive()).map(String)).toEqual(['mine', 'for it']);
});

it("subscribes to libzmq's PUB, and says when it goes", async () => {
  const { endpoint, url } = await place();
  const server = new zmq.XPublisher({ linger: 0 });
  await server.bind(url);
  const heard: string[] = [];
  const subscription = open(await subscribe(endpoint, [''], (payload) => heard.push(String(payload))));
  await server.receive();
  await server.send('job');
  await waitFor('the publication', () => heard.length > 0);
  server.close();
  expect([heard, (await subscription.ended).message]).toEqual([['job'], expect.stringContaining('Cannot reach')]);
});

it('names a refused connection, a silent master and swapped ports', async () => {
  const { endpoint, options } = await place();
  const ask = (ms: number) => open(new RequestClient(endpoint)).request(Buffer.from('x'), ms);
  await expect(ask(20_000)).rejects.toThrow('connection refused');
  await open(new RequestServer(options, () => new Promise(() => {}))).listen();
  await expect(ask(50)).rejects.toThrow('no answer in 0.05 s');
  await expect(subscribe(endpoint, [''], () => {})).rejects.toThrow('Are the two ports swapped?');
});

it('drops a subscriber that does not read, and keeps serving one that does', async () => {
  const { endpoint, options, counters } = await place();
  const server = open(new PublishServer(options, 2_000_000));
  await server.listen();
  rawPeer(endpoint.port, 'SUB')
    .pause()
    .write(encodeMessage([Buffer.of(1)]));
  let heard = 0;
  open(await subscribe(endpoint, [''], () => heard++));
  await waitFor('both subscriptions', () => server.subscriberCount === 2);
  for (let sent = 1; sent <= 100 && counters.get('subscribers_dropped') === 0; sent++) {
    server.publish(Buffer.alloc(1_000_000));
    await waitFor('the reader', () => heard === sent);
  }
  expect([counters.get('subscribers_dropped'), server.subscriberCount]).toEqual([1, 1]);
});

it.each([
  ['a frame over the limit', Buffer.from('02ffffffffffffffff', 'hex')],
  ['a message of many parts', encodeMessage(Array(9).fill(Buffer.alloc(0)))],
  ['a flood of requests', Buffer.concat(Array(100).fill(encodeMessage([Buffer.alloc(0), Buffer.from('x')])))],
  ['an unfinished request past the shared budget', encodeMessage([Buffer.alloc(300_000)]).subarray(0, 200_000)],
])('cuts off %s, and then answers a good request', async (_, bytes) => {
  const { endpoint, options, counters } = await place();
  await open(new RequestServer(options, reversed, 100_000)).listen();
  const socket = rawPeer(endpoint.port, 'REQ').resume();
  socket.write(bytes);
  await once(socket, 'close').catch(() => {});
  await waitFor('the counter', () => counters.get('request_connections_refused') === 1);
  expect(String(await open(new RequestClient(endpoint)).request(Buffer.from('ab'), 20_000))).toBe('ba');
});
