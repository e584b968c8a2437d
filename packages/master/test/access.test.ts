import { join } from 'node:path';
import { Acl, eauthRules } from '@brine/match';
import { dict } from '@brine/values';
import { loadYaml } from '@brine/yaml';
import { expect, it } from 'vitest';
import { folderWith } from '../../config/test/scratch.ts';
import { callsOf } from '../src/access/job-check.ts';
import { fileBackend } from '../src/access/password-file.ts';
import { checkRules } from '../src/access/policy.ts';
import { MAX_TRACKED, Throttle } from '../src/access/throttle.ts';

const PASSWORD = 'pässword that is longer than sixteen';

// The hashes were made by openssl, coreutils and libxcrypt.
it.each([
  [{ '^field_separator': ';', '^username_field': 2, '^password_field': 1 }, `${PASSWORD};ann`],
  [{ '^hashtype': 'sha256' }, 'ann:ab9bc10d8ff468ac4ee871a9b30ef4afe697337a985a2fe9c600bda6086e79de'],
  [{ '^filetype': 'htdigest', '^realm': 'lab' }, 'ann:other:0\nann:lab:2b2f8e376b9256aab77a1248d54162f4'],
  [{ '^filetype': 'htpasswd' }, 'ann:$apr1$abcd1234$7DcTtXfaK8IurqHkw/b.S.'],
  [{ '^filetype': 'htpasswd' }, 'ann:{SHA}koAxysTU1Cp007wr7zyODK0rKHM='],
  [
    { '^filetype': 'htpasswd' },
    'ann:$6$xyz$WEvC9YeVq2b1oRnzGzcsvt5fF2xsW6O.Cu.CKWp8vlMUYgMRDpPnEMCXdmyHyADbpEDweY5IG26X6/WsS24Dc1',
  ],
  [{ '^filetype': 'htpasswd' }, 'ann:$2y$04$abcdefghijklmnopqrstuu86sfayIVZzEdBfQIrAeewVHO2T4CTW.'],
])('checks passwords in a file with %j: %s', async (settings, line) => {
  const folder = folderWith({ passwords: `# users\r\n\r\nlocked:*\r\n${line}\r\n` });
  const check = fileBackend(dict({ '^filename': join(folder, 'passwords'), ...settings }));
  const answers = [check('ann', PASSWORD), check('ann', `${PASSWORD}x`), check('bob', PASSWORD), check('locked', 'x')];
  expect(await Promise.all(answers)).toEqual([[], undefined, undefined, undefined]);
});

it.each([
  ["external_auth: {pam: {ann: ['*']}}", /pam: ann: '\*' is not a regular expression.*Write '\.\*'/],
  ['external_auth: {pam: {ann: test.ping}}', /ann must have a list/],
  ['external_auth: {pam: {ann: [{a: [x], b: [y]}]}}', /must have one key/],
  ['publisher_acl: {ann: [{web: [{cmd.run: {arg: [ls]}}]}]}', /only a list of 'args'/],
  ["publisher_acl: {ann: [{'N@none': [x]}]}", /publisher_acl: ann: .*none/],
  ['publisher_acl_blacklist: {user: [root]}', /not 'user'/],
])('refuses the rules %s', (text, message) => {
  expect(() => checkRules(loadYaml(text))).toThrow(message);
});

it('checks arguments as the minion will bind them', () => {
  const acl = new Acl(loadYaml("[{'*': [{state.apply: {args: [web$], kwargs: {test: 'True$'}}}]}]"));
  const allows = (...arg) => acl.allowsJob(callsOf(dict({ fun: 'state.apply', arg })), () => false);
  const dry = { __kwarg__: true, test: true };
  expect([allows('web', dry), allows('web', 'test=True')]).toEqual([true, true]);
  expect([allows('db', dry), allows('web', dry, 'test=False'), allows('web', { test: true })]).toEqual([
    false,
    false,
    false,
  ]);
});

it('gives rules by name, glob and group, and never takes a name for a pattern', () => {
  const opts = loadYaml("external_auth: {pam: {ann: [a], 'dev_*': [d], ops%: [o], '*': [all]}}");
  const rules = (name, groups = []) => eauthRules(opts, { eauth: 'pam', name, groups }).join();
  expect([rules('ann', ['ops']), rules('dev_1'), rules('bob', ['ops'])]).toEqual(['a,o', 'd', 'o,all']);
  expect([rules('.*'), rules('a*'), rules('ops%')]).toEqual(['all', 'all', 'all']);
  opts.set('permissive_acl', true);
  expect(rules('ann')).toBe('a,all');
});

it('throttles by user and address, within a bounded table', () => {
  let forgotten = 0;
  const throttle = new Throttle(2, 300, () => forgotten++);
  for (const _ of [1, 2]) throttle.fail('a', 'ann');
  expect([throttle.wait('a', 'ann') > 0, throttle.wait('a', 'bob'), throttle.wait('b', 'ann')]).toEqual([true, 0, 0]);
  for (let user = 0; user < 38; user++) throttle.fail('a', String(user));
  expect(throttle.wait('a', 'bob')).toBeGreaterThan(0);
  for (let address = 0; address < MAX_TRACKED / 2; address++) throttle.fail(String(address), '');
  expect([throttle.wait('a', 'bob'), forgotten > 0]).toEqual([0, true]);
});
