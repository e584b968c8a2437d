import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Counters, Logger } from '@brine/host';
import { endpoint, RequestClient, RequestServer } from '@brine/transport';
import { dict, pack, unpack } from '@brine/values';
import { afterAll, afterEach, expect, it } from 'vitest';
import { Authority } from '../support/certificates.ts';
import { freePort } from '../support/fleet.ts';
import { waitFor } from '../support/wait.ts';

// These need openssl. Real Salt meets TLS in transports.test.ts.

const folder = mkdtempSync(join(tmpdir(), 'tls-'));
afterAll(() => rmSync(folder, { recursive: true }));
const [ours, theirs] = [new Authority(join(folder, 'ours')), new Authority(join(folder, 'theirs'))];
const [master, minion, revoked] = [ours.issue('master'), ours.issue('minion'), ours.issue('revoked')];
const [named, elsewhere] = [ours.issue('named', 'DNS:localhost'), ours.issue('elsewhere', 'DNS:other.invalid')];
const stranger = { ...theirs.issue('stranger'), ca_certs: ours.cert };
const anonymous = { ca_certs: ours.cert };
const checksList = {
  ...master,
  verify_locations: [ours.revoke(revoked.certfile)],
  verify_flags: ['VERIFY_CRL_CHECK_LEAF'],
};
const capath = join(folder, 'hashed');
mkdirSync(capath);
copyFileSync(ours.cert, join(capath, 'ours.pem'));
execFileSync('openssl', ['rehash', capath]);
const trusting = (location: object) => ({ ...minion, ca_certs: undefined, verify_locations: [location] });

const opened: { close(): void }[] = [];
afterEach(() => {
  for (const thing of opened.splice(0)) thing.close();
});

const place = (ssl, host: string, port: number) => endpoint(dict({ transport: 'tcp', ssl }), host, port);

async function serve(ssl) {
  const [port, lines] = [await freePort(), [] as string[]];
  const log = new Logger((...record) => lines.push(JSON.stringify(record)));
  const options = { endpoint: place(ssl, '127.0.0.1', port), backlog: 100, log, counters: new Counters() };
  const server = new RequestServer(options, async (request) => request);
  opened.push(server);
  await server.listen();
  const ask = async (own, more = {}) => {
    const client = new RequestClient({ ...place(own, '127.0.0.1', port), ...more });
    opened.push(client);
    return unpack(await client.request(pack('hello'), 20_000));
  };
  return { ask, lines };
}

it.each([
  ['certificates on both sides', master, minion, {}],
  ["a certificate for the master's name", named, minion, { host: 'localhost' }],
  ['one for the address of that name, as Salt wants', master, minion, { host: 'localhost' }],
  ["the master's own certificate, for its commands", elsewhere, elsewhere, { isOwnMaster: true }],
  ['no client certificate under CERT_OPTIONAL', { ...master, cert_reqs: 'CERT_OPTIONAL' }, anonymous, {}],
  ['no checks under CERT_NONE', { ...elsewhere, cert_reqs: 'CERT_NONE' }, { cert_reqs: 'CERT_NONE' }, {}],
  ['TLS 1.2', { ...master, ssl_version: 'PROTOCOL_TLSv1_2' }, minion, {}],
  ['a certificate that is not on the revocation list', checksList, minion, {}],
  ['an authority in a capath', master, trusting({ capath }), {}],
  ['an authority in cadata', master, trusting({ cadata: readFileSync(ours.cert, 'utf8') }), {}],
])('takes %s', async (_, ssl, own, more) => {
  expect(await (await serve(ssl)).ask(own, more)).toBe('hello');
});

it.each([
  ['no certificate, by default', { ...master, cert_reqs: undefined }, anonymous, 'it has no client certificate'],
  ["another authority's certificate", master, stranger, 'not trusted (UNABLE_TO_VERIFY_LEAF_SIGNATURE)'],
  ['the same under CERT_OPTIONAL', { ...master, cert_reqs: 'CERT_OPTIONAL' }, stranger, 'not trusted'],
  ['a revoked certificate', checksList, revoked, 'not trusted (CERT_REVOKED)'],
  ['no TLS', master, null, 'the peer does not use TLS'],
])('turns away a minion with %s, and says why', async (_, ssl, own, reason) => {
  const { ask, lines } = await serve(ssl);
  await expect(ask(own)).rejects.toThrow(/'transport: tcp' with(out)? 'ssl'/);
  await waitFor('the log', () => lines.length > 0);
  expect(lines.join()).toContain('from 127.0.0.1');
  expect(lines.join()).toContain(reason);
});

it.each([
  ["another authority's certificate", { ...stranger, cert_reqs: 'CERT_NONE' }, minion, {}, /unable to verify/],
  ['a private authority that it was not given', master, {}, {}, /self-signed|unable to verify/],
  ['a certificate for another host', elsewhere, minion, {}, /does not match/],
  ['the same, from its own commands', elsewhere, minion, { isOwnMaster: true }, /does not match/],
  ['no TLS', null, minion, {}, /Does it have 'transport: tcp' with 'ssl'/],
  [
    'no cipher in common',
    { ...master, ssl_version: 'PROTOCOL_TLSv1_2', ciphers: 'ECDHE-ECDSA-AES128-GCM-SHA256' },
    { ...minion, ciphers: 'ECDHE-ECDSA-AES256-GCM-SHA384' },
    {},
    /TLS failed: .*handshake failure/,
  ],
])('does not talk to a master with %s', async (_, ssl, own, more, reason) => {
  await expect((await serve(ssl)).ask(own, more)).rejects.toThrow(reason);
});

it('checks those who come in a crowd, which another path accepts', async () => {
  const { ask } = await serve(master);
  for (let round = 0; round < 3; round++) {
    const outcomes = await Promise.allSettled(Array.from({ length: 60 }, (_, n) => ask(n % 2 ? minion : anonymous)));
    expect(outcomes.map(({ status }) => status)).toEqual(outcomes.map((_, n) => (n % 2 ? 'fulfilled' : 'rejected')));
  }
});

it.each([
  [{ ...master, keyfile: join(folder, 'gone') }, /Cannot read .*gone, the keyfile of the option 'ssl' \(ENOENT\)/],
  [{ ...master, keyfile: minion.keyfile }, /cannot be used: key values mismatch/],
  [{ ...master, ca_certs: master.keyfile }, /names no PEM certificate to trust/],
  [{ ...master, verify_flags: ['VERIFY_CRL_CHECK_CHAIN'] }, /names no PEM CRL/],
])('does not start with files that it cannot use (%#)', async (ssl, reason) => {
  await expect(serve(ssl)).rejects.toThrow(reason);
});
