import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Cipher, generateKeyPair, type KeyObject, parsePrivateKey, rsaSign } from '@brine/crypto';
import { Counters, Logger } from '@brine/host';
import { loadIdentity } from '@brine/store';
import { PublishServer, RequestClient, RequestServer, seal, subscribe } from '@brine/transport';
import { type Dict, dict, pack, traverse, unpack } from '@brine/values';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Fleet, type Started } from '../support/fleet.ts';
import { waitFor } from '../support/wait.ts';
import { WirePeer } from '../support/wire-peer.ts';

// The minion reaches its master through a relay that the test controls: the same ports, on another loopback address.

let fleet: Fleet;
let minion: Started;
let relay: PublishServer;
let tamper: ((request: Dict, reply: Buffer) => Buffer) | undefined;
const publications: Buffer[] = [];
const closers: { close(): void }[] = [];
const stranger = parsePrivateKey(generateKeyPair(2048).privatePem) as KeyObject;

const serverOptions = (port: number) => ({
  endpoint: { host: '127.0.0.2', port },
  backlog: 16,
  log: new Logger(() => {}),
  counters: new Counters(),
});

async function openRelay() {
  relay = new PublishServer(serverOptions(fleet.publishPort));
  await relay.listen();
}

beforeAll(async () => {
  fleet = await Fleet.create({ auto_accept: true });
  await fleet.startMaster();
  await openRelay();
  const upstream = new RequestClient({ host: '127.0.0.1', port: fleet.retPort });
  const requests = new RequestServer(serverOptions(fleet.retPort), async (request) => {
    const reply = await upstream.request(request, 30_000);
    return tamper?.(unpack(request) as Dict, reply) ?? reply;
  });
  await requests.listen();
  const forward = (payload: Buffer) => relay.publish(publications[publications.push(payload) - 1]);
  closers.push(upstream, requests, await subscribe({ host: '127.0.0.1', port: fleet.publishPort }, [''], forward));
  minion = await fleet.join('m1', 'brine', { master: '127.0.0.2' });
});
afterAll(async () => {
  for (const closer of [relay, ...closers]) closer.close();
  await fleet.close();
});

async function reconnect() {
  relay.close();
  await openRelay();
  await waitFor('the minion to subscribe', () => relay.subscriberCount === 1);
}

it("runs only what the master has signed, even from a peer that knows the fleet's key", async () => {
  const { shared } = await WirePeer.admitted(fleet, 'insider');
  const masterKey = loadIdentity(join(fleet.masterDir, 'pki'), 'master', 2048).privateKey;
  const touch = (name: string, cipher: Cipher, key?: KeyObject) => {
    const job = {
      fun: 'cmd.run',
      arg: [`touch ${fleet.root}/${name}`],
      tgt: 'm1',
      jid: `${name.length}`.padStart(20, '2'),
    };
    const load = seal(cipher, dict(job));
    relay.publish(pack(dict({ enc: 'aes', load, sig: key && rsaSign(key, load, 'sha1') })));
  };
  relay.publish(Buffer.from('garbage'));
  touch('a', shared);
  touch('bb', shared, stranger);
  touch('ccc', new Cipher(), masterKey);
  touch('genuine', shared, masterKey);
  await fleet.event(/\/ret\/m1$/);
  expect(['a', 'bb', 'ccc', 'genuine'].filter((name) => existsSync(join(fleet.root, name)))).toEqual(['genuine']);
  expect(minion.stderr).toContain("its signature is not the master's");
});

it('runs a repeated publication once, even after reconnecting', async () => {
  const count = (script: string) => fleet.salt(['m1', 'cmd.run', `${script} wc -l < ${fleet.root}/runs`]);
  expect(await count(`echo x >> ${fleet.root}/runs;`)).toEqual({ m1: '1' });
  const captured = publications.at(-1) as Buffer;
  relay.publish(captured);
  await reconnect();
  relay.publish(captured);
  await minion.logged('it is a repeat');
  expect(await count('')).toEqual({ m1: '1' });
});

it('is not stopped by a forged rejection, or by a stranger at its address', async () => {
  for (const [ret, complaint] of [
    [false, 'Ignoring a rejection'],
    [true, 'has changed'],
  ] as const) {
    tamper = (request) => {
      const load = pack(dict({ ret, nonce: traverse(request, 'load:nonce') }));
      return pack(dict({ enc: 'clear', load, sig: rsaSign(stranger, load, 'sha1') }));
    };
    const reconnected = reconnect();
    await minion.logged(complaint);
    tamper = undefined;
    await reconnected;
    expect(await fleet.salt(['m1', 'test.ping'])).toEqual({ m1: true });
  }
});

it('refuses an old answer to a new request', async () => {
  let first: Buffer | undefined;
  tamper = (request, reply) => {
    if (request.get('enc') !== 'aes' || !(traverse(unpack(reply), 'pillar') ?? false)) return reply;
    first ??= reply;
    return first;
  };
  expect(await fleet.salt(['m1', 'saltutil.refresh_pillar'])).toEqual({ m1: true });
  expect((await fleet.salt(['m1', 'saltutil.refresh_pillar'])).m1).toContain('refused _pillar');
  tamper = undefined;
});
