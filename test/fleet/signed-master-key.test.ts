import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { callWheel, socketLink } from '@brine/client';
import { dict, type Fields } from '@brine/values';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { addressOf } from '../support/several-masters.ts';

/** `a` holds the signing key; `b` has another key of its own, and a stored signature of it. */
let a: Fleet;
let b: Fleet;
const signing = { auto_accept: true, master_sign_pubkey: true };
const pki = (fleet: Fleet, name = '') => join(fleet.masterDir, 'pki', name);

function verifying(id: string, master: string[], signer = pki(a, 'master_sign.pub')) {
  a.write(`${id}/pki/master_sign.pub`, readFileSync(signer));
  a.configureMinion(id, { master, verify_master_pubkey_sign: true });
}

beforeAll(async () => {
  a = await Fleet.create({ ...signing, signing_key_pass: 'sesame', master_pubkey_signature: 'signed' });
  b = await Fleet.create({ ...signing, master_use_pubkey_signature: true, master_pubkey_signature: 'signed' });
  await a.startMaster();
});
afterAll(() => Promise.all([a.close(), b.close()]));

it('serves two masters with different keys, each signed', async () => {
  expect(readFileSync(pki(a, 'master_sign.pem'), 'utf8')).toContain('ENCRYPTED');
  expect((await b.run('salt-master', [])).stderr).toMatch(/needs .*signed\. Make it with: salt-key --gen-signature/);
  const sign = ['--gen-signature', '--pub', pki(b, 'master.pub'), '--signature-path', pki(b), '--strict'];
  expect(await a.run('salt-key', sign)).toMatchObject({ status: 0 });
  expect(await a.run('salt-key', sign)).toMatchObject({ status: 1, stderr: expect.stringContaining('already exists') });
  await b.startMaster();
  verifying('m', [addressOf(a), addressOf(b)]);
  a.startMinion('m');
  for (const fleet of [a, b]) {
    await fleet.event('salt/minion/m/start');
    expect(await fleet.salt(['m', 'test.ping'])).toEqual({ m: true });
  }
});

it('signs through the wheel, within pki_dir only', async () => {
  const link = socketLink(a.masterOptions());
  onTestFinished(() => link.close());
  const wheel = async (kwargs: Fields) =>
    (await callWheel(link, { name: 'key.gen_signature', kwargs: dict(kwargs) })).data.get('return');
  expect(await wheel({ pub: pki(b, 'master.pub') })).toContain('outside the master pki_dir');
  expect([await wheel({}), await wheel({})]).toEqual([true, false]);
  expect(readFileSync(pki(a, 'signed'), 'utf8')).toMatch(/^[\w+/]{342}==\n$/);
});

it('refuses a master that another key has signed, or none', async () => {
  verifying('wary', [addressOf(b)], pki(a, 'master.pub'));
  expect((await a.saltCall('wary', ['test.ping'])).stderr).toMatch(/is not signed with .*master_sign\.pub/);
  await b.master?.stop();
  b.configureMaster({ auto_accept: true });
  await b.startMaster();
  verifying('wary', [addressOf(b)]);
  expect((await a.saltCall('wary', ['test.ping'])).stderr).toContain('sent no signature of its key');
  expect(() => readFileSync(join(a.root, 'wary/pki/minion_master.pub'))).toThrow('ENOENT');
});
