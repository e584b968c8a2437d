import { cpSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openStore } from '@brine/store';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { Fleet, type Started } from '../support/fleet.ts';
import { addressOf } from '../support/several-masters.ts';
import { configureSyndic, startSyndic } from '../support/syndic.ts';

// Three levels: Brine, real Salt, Brine. The upper two sign their keys with the same signing key.
let top: Fleet;
let middle: Fleet;
let bottom: Fleet;
let middleSyndic: Started;
let bottomSyndic: Started;
const ORDERING = { order_masters: true, syndic_wait: 5, auto_accept: true, master_sign_pubkey: true };
const VERIFYING = { verify_master_pubkey_sign: true, always_verify_signature: true };
const FOR_3006 = { event_length_prefix: true };
const pki = (fleet: Fleet, name = '') => join(fleet.masterDir, 'pki', name);
const trust = (fleet: Fleet, id: string) =>
  fleet.write(`${id}/pki/master_sign.pub`, readFileSync(pki(top, 'master_sign.pub')));

beforeAll(async () => {
  [top, middle, bottom] = [await Fleet.create(ORDERING), await Fleet.create(), await Fleet.create()];
  await top.startMaster();
  configureSyndic(middle, top, 'mid', ORDERING, VERIFYING);
  configureSyndic(bottom, middle, 'low', FOR_3006, VERIFYING);
  mkdirSync(pki(middle), { mode: 0o700 });
  for (const name of ['master_sign.pem', 'master_sign.pub']) cpSync(pki(top, name), pki(middle, name));
  trust(middle, 'mid');
  trust(bottom, 'low');
  await Promise.all([middle.startMaster('3008'), bottom.startMaster()]);
  [middleSyndic, bottomSyndic] = await Promise.all([
    startSyndic(middle, top, 'mid'),
    startSyndic(bottom, middle, 'low'),
    bottom.join('web'),
  ]);
});
afterAll(() => Promise.all([top, middle, bottom].map((fleet) => fleet.close())));

it("reaches a minion through a syndic above Salt's master and one below it", async () => {
  expect(await top.salt(['-t', '60', '-L', 'web', 'test.echo', 'deep'])).toEqual({ web: 'deep' });
  expect(await middle.salt(['w*', 'test.echo', 'near'], '3008')).toEqual({ web: 'near' });
  await bottom.salt(['web', 'event.send', 'from/below']);
  expect((await top.event('from/below')).get('id')).toBe('web');
});

it("signs a key as Salt's salt-key does", async () => {
  const signatures = [];
  for (const flavour of ['brine', '3008'] as const) {
    const folder = join(middle.root, flavour);
    mkdirSync(folder);
    await middle.run('salt-key', ['--gen-signature', '--signature-path', folder], flavour);
    signatures.push(readFileSync(join(folder, 'boss_master_pubkey_signature'), 'utf8'));
  }
  expect(signatures[0]).toBe(signatures[1]);
});

it("has its signature accepted by Salt's minion", async () => {
  trust(top, 'real');
  top.configureMinion('real', VERIFYING);
  expect((await top.saltCall('real', ['--out=txt', 'test.ping'], '3008')).stdout).toBe('local: True\n');
});

it("finds in Salt's job cache what came while the syndic was down", async () => {
  await middleSyndic.stop('SIGKILL');
  await middle.salt(['-t', '60', '-L', 'web', 'test.echo', 'meanwhile']);
  middleSyndic = await startSyndic(middle, top, 'mid');
  await top.event(/^salt\/job\/\d+\/ret\/web$/, (data) => data.get('return') === 'meanwhile');
  await middleSyndic.stop();
});

it('serves a master of each kind at once, with different keys', async () => {
  trust(top, 'both');
  top.startMinion('both', 'brine', { master: [addressOf(top), addressOf(middle)], ...VERIFYING });
  await middle.event('salt/minion/both/start');
  await top.event('salt/minion/both/start');
  for (const fleet of [top, middle]) {
    fleet.write('states/who', addressOf(fleet));
    expect(await fleet.salt(['-L', 'both', 'cp.get_file_str', 'salt://who'])).toEqual({ both: addressOf(fleet) });
  }
});

it("sends a run's requisites to Brine's master alone, which keeps them off its bus", async () => {
  const jids = [];
  for (const fleet of [top, middle]) {
    fleet.write('states/pair.sls', 'a: test.nop\nb: {test.nop: [require: [a]]}');
    await fleet.salt(['-t', '60', '-L', 'both', 'state.apply', 'pair']);
    const returned = await fleet.event(/^salt\/job\/\d+\/ret\/both$/, (data) => data.get('fun') === 'state.apply');
    expect([returned.get('retcode'), returned.has('requisites')]).toEqual([0, false]);
    jids.push(String(returned.get('jid')));
  }
  const store = await openStore(top.masterOptions());
  onTestFinished(() => store.close());
  expect((await store.returns(jids[0] as string))[0]?.result.get('requisites')).toEqual([[0, 1, 'require']]);
});

// On ZeroMQ, that of 3008.6 stalls after its first request, also under Salt's own master.
it("runs Salt 3006's syndic between two Brine masters, and it trusts the new master's signed key", async () => {
  await bottomSyndic.stop();
  configureSyndic(bottom, top, 'low', FOR_3006, VERIFYING);
  await startSyndic(bottom, top, 'low', '3006');
  expect(await top.salt(['-t', '60', 'w*', 'test.echo', 'swapped'])).toEqual({ web: 'swapped' });
});
