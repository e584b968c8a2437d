import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Counters, Logger } from '@brine/host';
import { dict, pack, unpack } from '@brine/values';
import fc from 'fast-check';
import koffi from 'koffi';
import { Packr } from 'msgpackr';
import { afterEach, expect, it } from 'vitest';
import { freePort } from '../../../test/support/fleet.ts';
import { waitFor } from '../../../test/support/wait.ts';
import { dial } from '../src/dial.ts';
import {
  type Endpoint,
  endpoint as endpointOf,
  PublishServer,
  publicationTopics,
  RequestClient,
  RequestServer,
  subscribe,
} from '../src/index.ts';
import { EMPTY_HEAD, encodeFrame, FrameReader } from '../src/tcp/frames.ts';

const opened: { close(): void }[] = [];
const open = <T extends { close(): void }>(thing: T) => opened[opened.push(thing) - 1] as T;
afterEach(() => {
  for (const thing of opened.splice(0)) thing.close();
});

async function place(more: Partial<Endpoint> = {}) {
  const endpoint: Endpoint = { host: '127.0.0.1', port: await freePort(), transport: 'tcp', ...more };
  const lines: string[] = [];
  const log = new Logger((...record) => lines.push(JSON.stringify(record)));
  const options = { endpoint, backlog: 16, log, counters: new Counters() };
  return { ...options, options, lines };
}

function rawPeer(port: number) {
  const socket = connect(port, '127.0.0.1').on('error', () => {});
  open({ close: () => socket.destroy() });
  return socket;
}

/** It takes a subscriber's word for who it is. */
async function publisher(options: ConstructorParameters<typeof PublishServer>[0], maxUnreadBytes?: number) {
  const server = open(new PublishServer(options, maxUnreadBytes));
  server.identify = (message) => String(unpack(message)).match(/^m\d$/)?.[0];
  await server.listen();
  return server;
}

/** A way to the master that can go silent without closing. */
async function startRelay(masterPort: number) {
  const sockets: Socket[] = [];
  const silence = () => {
    for (const socket of sockets) socket.unpipe().pause();
  };
  const relay = { port: await freePort(), fromMaster: 0, silence };
  const server = createServer((near) => {
    const far = rawPeer(masterPort).on('data', () => relay.fromMaster++);
    near
      .on('error', () => {})
      .pipe(far)
      .pipe(near);
    sockets.push(near, far);
    open({ close: () => near.destroy() });
  });
  await once(open(server).listen(relay.port, '127.0.0.1'), 'listening');
  return relay;
}

const echo = async (request: Buffer) => request;

it("finds the frames of another msgpack library's stream, however it is cut up", () => {
  const packr = new Packr({ useRecords: false, variableMapSize: true });
  const long = fc.constantFrom(
    ...[40, 300, 70_000].flatMap((size) => ['x'.repeat(size), Buffer.alloc(size, 0xc1), Array(size).fill(-200)]),
    Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`k${index}`, 2 ** (index * 3)])),
    new Date(1),
    2n ** 60n,
  );
  const bodies = fc.array(fc.oneof(fc.jsonValue(), long), { maxLength: 4 });
  const property = fc.property(bodies, fc.integer({ min: 1, max: 2000 }), (values, step) => {
    const stream = Buffer.concat(
      values.map((body, mid) => packr.pack(mid % 2 ? { body, head: {} } : { head: { mid }, body })),
    );
    const [reader, found] = [new FrameReader(1_000_000), [] as string[]];
    for (let at = 0; at < stream.length; at += step) {
      for (const { body } of reader.read(stream.subarray(at, at + step))) found.push(body.toString('latin1'));
    }
    expect([found, reader.incompleteBytes]).toEqual([values.map((body) => packr.pack(body).toString('latin1')), 0]);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

it('answers several requests of one connection, each under its own head', async () => {
  const { endpoint, options } = await place();
  await open(new RequestServer(options, echo)).listen();
  const sent = Buffer.concat(['a', 'b'].map((mid) => pack(dict({ head: { mid }, body: { load: mid } }))));
  let received = Buffer.alloc(0);
  rawPeer(endpoint.port)
    .on('data', (chunk) => (received = Buffer.concat([received, chunk])))
    .write(sent);
  await waitFor('both replies', () => received.length >= sent.length);
  expect(received).toEqual(sent);
});

it.each(['zeromq', 'tcp'] as const)('carries a large request over IPv6 on %s', async (transport) => {
  const { endpoint, options } = await place({ host: '::1', transport });
  const peers: unknown[] = [];
  await open(new RequestServer(options, (request, peer) => echo(request).finally(() => peers.push(peer)))).listen();
  const payload = pack(randomBytes(3_000_000));
  expect((await open(new RequestClient(endpoint)).request(payload, 20_000)).equals(payload)).toBe(true);
  expect(peers).toEqual([{ address: '::1', isLocal: true }]);
});

it('sends a targeted publication only to those who have proved that id, and turns away one who cannot', async () => {
  const { endpoint, options } = await place();
  const server = await publisher(options);
  const heard: Record<string, unknown[]> = { m1: [], m2: [] };
  for (const id of ['m1', 'm2']) open(await subscribe(endpoint, [], (job) => heard[id].push(unpack(job)), pack(id)));
  const stranger = await subscribe(endpoint, [], () => {}, pack('nobody'));
  expect((await stranger.ended).message).toContain('closed the connection');
  await waitFor('both identities', () => server.subscriberCount === 2);
  const topics = (minions?: string[], more = {}) => publicationTopics(dict({ transport: 'tcp', ...more }), minions);
  server.publish(pack('one'), topics(['m1', 'm3']));
  server.publish(pack('by way of syndics'), topics(['m1'], { order_masters: true }));
  server.publish(pack('all'), topics());
  await waitFor('the last', () => heard.m1.includes('all') && heard.m2.includes('all'));
  expect(heard).toEqual({ m1: ['one', 'by way of syndics', 'all'], m2: ['by way of syndics', 'all'] });
});

it('drops a subscriber that does not read', async () => {
  const { endpoint, options, counters } = await place();
  const server = await publisher(options, 2_000_000);
  rawPeer(endpoint.port)
    .pause()
    .write(encodeFrame(EMPTY_HEAD, pack('m1')));
  await waitFor('the identity', () => server.subscriberCount === 1);
  for (let sent = 0; sent < 30; sent++) server.publish(Buffer.alloc(1_000_000));
  await waitFor('the counter', () => counters.get('subscribers_dropped') === 1);
  expect(server.subscriberCount).toBe(0);
});

it.each(['zeromq', 'tcp'] as const)('notices from both ends that a line has gone silent, on %s', async (transport) => {
  const { endpoint, options } = await place({ transport });
  const server = await publisher({ ...options, heartbeat: { intervalMs: 100, timeoutMs: 500 } });
  const relay = await startRelay(endpoint.port);
  const subscription = open(
    await subscribe({ ...endpoint, port: relay.port, patienceMs: 600 }, [''], () => {}, pack('m1')),
  );
  await waitFor('more heartbeats than either would wait for', () => relay.fromMaster > 12);
  expect(server.subscriberCount).toBe(1);
  relay.silence();
  expect((await subscription.ended).message).toContain('stopped answering heartbeats');
  await waitFor('the master to drop it', () => server.subscriberCount === 0);
});

it.each(['zeromq', 'tcp'] as const)(
  'waits for a slow answer, and not for a silent master, on %s',
  async (transport) => {
    const { endpoint, options } = await place({ transport });
    await open(new RequestServer(options, () => new Promise(() => {}))).listen();
    const relay = await startRelay(endpoint.port);
    const reply = open(new RequestClient({ ...endpoint, port: relay.port, patienceMs: 600 })).request(pack(1), 20_000);
    await waitFor('more heartbeats than it would wait for', () => relay.fromMaster > 6);
    relay.silence();
    await expect(reply).rejects.toThrow('stopped answering heartbeats');
  },
);

it("sets the kernel's keepalive as configured, and tightens it for a peer without heartbeats unless it is tuned", async () => {
  const { endpoint, options } = await place();
  await publisher(options);
  const getsockopt = koffi.load(null).func('int getsockopt(int, int, int, _Out_ int *, _Inout_ uint32_t *)');
  const OPTIONS = { on: [1, 9], idle: [6, 4], interval: [6, 5], count: [6, 6], giveUpMs: [6, 18] };
  const expectAfterHeartbeat = async (config: object, expected: object) => {
    const opts = dict({ transport: 'tcp', tcp_keepalive: true, tcp_keepalive_idle: 300, ...config });
    const line = open(dial(endpointOf(opts, endpoint.host, endpoint.port), 'SUB', { onMessage() {}, onClose() {} }));
    await once(line.socket, 'connect');
    line.heartbeat(10_000, 2);
    const read = ([name, [level, option]]) => {
      const value = [0];
      getsockopt(line.socket._handle.fd, level, option, value, [4]);
      return [name, value[0]];
    };
    await expect
      .poll(() => Object.fromEntries(Object.entries(OPTIONS).map(read)), { timeout: 20_000 })
      .toMatchObject(expected);
  };
  await expectAfterHeartbeat({}, { on: 1, idle: 10, giveUpMs: 30_000 });
  await expectAfterHeartbeat(
    { tcp_keepalive_cnt: 3, tcp_keepalive_intvl: 7 },
    { on: 1, idle: 300, interval: 7, count: 3, giveUpMs: 0 },
  );
  await expectAfterHeartbeat({ tcp_keepalive: false }, { on: 0, giveUpMs: 0 });
});

it("sends Salt's subscriber no heartbeat, which it would take for a job, and listens again after closing", async () => {
  const { endpoint, options } = await place();
  const server = await publisher({ ...options, heartbeat: { intervalMs: 10, timeoutMs: 10 } });
  server.close();
  await server.listen();
  const socket = rawPeer(endpoint.port);
  socket.write(encodeFrame(EMPTY_HEAD, pack('m1')));
  await waitFor('the identity', () => server.subscriberCount === 1);
  // One that shows heartbeats and answers none marks the time in which the first would have been sent some.
  const mute = rawPeer(endpoint.port).resume();
  mute.write(encodeFrame(pack(dict({ brine: 'ping' })), pack('m2')));
  await once(mute, 'close');
  await waitFor('the second to be dropped', () => server.subscriberCount === 1);
  expect([socket.bytesRead, socket.destroyed]).toEqual([0, false]);
});

it.each([
  ['zeromq', 'tcp', "Does it have 'transport: zeromq', as this side does?", "the peer uses 'transport: zeromq'"],
  ['tcp', 'zeromq', "the peer uses 'transport: zeromq', and this side 'transport: tcp'", "uses 'transport: tcp'"],
] as const)('tells a %s client and a %s master that they differ', async (client, transport, told, logged) => {
  const { endpoint, options, lines } = await place({ transport });
  await open(new RequestServer(options, echo)).listen();
  await expect(new RequestClient({ ...endpoint, transport: client }).request(pack(1), 20_000)).rejects.toThrow(told);
  await waitFor('the log', () => lines.some((line) => line.includes(logged)));
});

it('lets a crowd in within a few turns of the loop, and serves all of it', async () => {
  const { endpoint, options } = await place();
  const addresses = new Set<string>();
  const handler = (request: Buffer, { address }) => echo(request).finally(() => addresses.add(address));
  await open(new RequestServer({ ...options, backlog: 500 }, handler)).listen();
  const turnsForCrowd = async () => {
    let [turns, isDone] = [0, false];
    const client = open(new RequestClient(endpoint));
    const numbers = Array.from({ length: 120 }, (_, number) => number);
    const replies = Promise.all(numbers.map((number) => client.request(pack(number), 20_000)));
    for (void replies.finally(() => (isDone = true)); !isDone; turns++) await nextTurn();
    expect((await replies).map((reply) => unpack(reply))).toEqual(numbers);
    return turns;
  };
  await waitFor('a crowd to take few turns', async () => (await turnsForCrowd()) < 30);
  expect([...addresses]).toEqual(['127.0.0.1']);
});

const start = encodeFrame(EMPTY_HEAD);
it.each([
  ['a text over the limit', Buffer.concat([start, Buffer.from('dbffffffff', 'hex')])],
  ['a list over the limit', Buffer.concat([start, Buffer.from('ddffffffff', 'hex')])],
  ['a long head', encodeFrame(pack('x'.repeat(2000)), pack(1))],
  ['a map of other keys', pack(dict({ a: 1, b: 2 }))],
  ['a flood of requests', Buffer.concat(Array(100).fill(encodeFrame(EMPTY_HEAD, pack(1))))],
  ['an unfinished request past the shared budget', Buffer.concat([start, Buffer.alloc(200_000, 0x91)])],
])('cuts off %s, and then answers a good request', async (_, bytes) => {
  const { endpoint, options, counters } = await place();
  await open(new RequestServer(options, echo, 100_000)).listen();
  rawPeer(endpoint.port).resume().write(bytes);
  await waitFor('the counter', () => counters.get('request_connections_refused') === 1);
  expect(unpack(await open(new RequestClient(endpoint)).request(pack('ab'), 20_000))).toBe('ab');
});
