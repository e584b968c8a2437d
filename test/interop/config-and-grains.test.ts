import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { loadMasterConfig, loadMinionConfig } from '@brine/config';
import { collectGrains } from '@brine/grains';
import { Logger } from '@brine/host';
import { dumpJson } from '@brine/values';
import { expect, test } from 'vitest';
import { folderWith } from '../../packages/config/test/scratch.ts';
import { saltBin } from '../support/paths.ts';

const plain = (value) => JSON.parse(dumpJson(value));
const salt = (program, ...args) => JSON.parse(execFileSync(join(saltBin('3008'), program), args, { encoding: 'utf8' }));
const without = (fields, names) => Object.fromEntries(Object.entries(fields).filter(([name]) => !names.test(name)));

test("grains equal Salt's on this host", () => {
  const configDir = folderWith({
    minion: 'id: m1\nroot_dir: $DIR\nenable_fqdns_grains: False\ngrains: {role: web}\ngrains_blacklist: [cpu_f*, s.ds]',
    grains: 'role: db\nsite: {rack: 1}\nkernel: mine',
  });
  const theirs = salt('salt-call', '-c', configDir, '--local', '--out=json', 'grains.items').local;
  const ours = plain(collectGrains(loadMinionConfig({ configDir }).opts, new Logger(() => {})));
  // These describe the program rather than the host.
  const own = /^(?:pid|python.*|saltpath|zmqversion|package|ca_truststore|brineversion)$/;
  expect(without(ours, own)).toEqual(without(theirs, own));
});

const READ_CONFIG = `
import json, sys, salt.config
opts = getattr(salt.config, sys.argv[1] + "_config")(sys.argv[2])
print(json.dumps(dict(opts), default=lambda o: dict(o) if hasattr(o, "keys") else list(o)))`;

test.each([
  ['master', loadMasterConfig, 'autosign_file: /etc/salt/autosign\nnodegroups: [{a: G@os:x}]\ncachedir: /c'],
  ['minion', loadMinionConfig, 'id: 7\nappend_domain: lan\nappend_minionid_config_dirs: [pki_dir, pidfile]'],
])("the %s's options equal Salt's", (role, load, extra) => {
  const configDir = folderWith({
    [role]: `root_dir: $DIR\nlog_dir: logs\npki_dir: $DIR/pki\nown: {main: 1}\ninclude: [more/*]\n${extra}`,
    [`${role}.d/a.conf`]: 'own: {a: [1]}\nfile_roots: {base: [/a]}\nlate: first\nenvironment: dev',
    [`${role}.d/b.conf`]: 'own: {a: [2], b: 1}\nfile_roots: {base: [/b], dev: [/c]}\nhash_type: SHA512',
    [`${role}.d/.hidden.conf`]: 'hidden: 1',
    'more/one': 'late: second\nnested: outer\ninclude: ../last',
    last: 'nested: inner',
  });
  const theirs = salt('python', '-c', READ_CONFIG, role, join(configDir, role));
  const ours = plain(load({ configDir }).opts);
  const differ = /^(?:__.*|include|worker_pools|ssh_config_file|sign_pub_messages)$/;
  expect(ours).toMatchObject(without(theirs, differ));
  expect(ours).not.toHaveProperty('hidden');
});
