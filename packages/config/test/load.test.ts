import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { dict, repr } from '@brine/values';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { loadMasterConfig, loadMinionConfig } from '../src/index.ts';
import { guessId } from '../src/minion-id.ts';
import { folderWith } from './scratch.ts';

afterEach(() => vi.unstubAllEnvs());

const master = (text, files = {}) => loadMasterConfig({ configDir: folderWith({ master: text, ...files }) });
const minion = (text, files = {}) =>
  loadMinionConfig({ configDir: folderWith({ minion: `${text}\nroot_dir: $DIR\n`, ...files }) });

describe('finding the files', () => {
  test('-c wins over SALT_CONFIG_DIR, which wins over the variable that names a file', () => {
    const [flag, folder, file] = [1, 2, 3].map((timeout) => folderWith({ master: `timeout: ${timeout}` }));
    vi.stubEnv('SALT_CONFIG_DIR', '');
    vi.stubEnv('SALT_MASTER_CONFIG', join(file, 'master'));
    expect(loadMasterConfig().opts.get('timeout')).toBe(3);
    vi.stubEnv('SALT_CONFIG_DIR', folder);
    expect(loadMasterConfig().opts.get('timeout')).toBe(2);
    expect(loadMasterConfig({ configDir: flag }).opts.get('timeout')).toBe(1);
  });

  test('the command line wins over files, and is checked like them', () => {
    const configDir = folderWith({ master: 'timeout: 1' });
    expect(loadMasterConfig({ configDir, overrides: dict({ timeout: '9' }) }).opts.get('timeout')).toBe(9);
    expect(() => loadMasterConfig({ configDir, overrides: dict({ timeout: 'x' }) })).toThrow(/^The option 'timeout'/);
  });

  test('a folder that is not there is an error, not the defaults', () => {
    expect(() => loadMasterConfig({ configDir: join(folderWith(), 'typo') })).toThrow(/typo does not exist/);
  });
});

test.each([
  ['a: [1\nb: 2', {}, /master:\d+:\d+: /],
  ['- a', {}, /master:1:1: .*not a list/],
  ['\nret_port: 70000', {}, /master:2:1: The option 'ret_port' must be a port from 1 to 65535, not 70000/],
  ['', { 'master.d/a.conf': '#\n\nauto_accept: "no"' }, /a\.conf:3:1: .*must be True or False, not 'no'/],
  ['file_roots: [/srv]', {}, /must be a mapping from environments/],
  ['log_level: loud', {}, /must be one of .*warning/],
  ['log_granular_levels: {salt: loud}', {}, /must give one of/],
  ['keysize: 512', {}, /at least 2048/],
  ['log_file: udp://loghost:514', {}, /syslog/],
  ['fileserver_backend: [roots, s3fs]', {}, /cannot be 's3fs': Brine supports roots/],
  ['transport: ws', {}, /master:1:1: The option 'transport' cannot be 'ws': Brine supports zeromq, tcp/],
  ['transport_opts: {tcp: {ret_port: 4606}}', {}, /does not support the option 'transport_opts'/],
  ['ssl: {certfile: c}', {}, /master:1:1: The option 'ssl' needs 'transport: tcp'/],
  ['transport: tcp\nssl: True', {}, /master:2:1: The option 'ssl' must have a certfile/],
  ['transport: tcp\nssl: {certfile: c}', {}, /must have ca_certs .* or else 'cert_reqs: CERT_NONE'/],
  ['transport: tcp\nssl: {ca_cert: c}', {}, /cannot have 'ca_cert'. Did you mean 'ca_certs'/],
  ['transport: tcp\nssl: {cert_reqs: required}', {}, /cannot have 'required' as its cert_reqs/],
  ['transport: tcp\nssl: {ssl_version: PROTOCOL_TLSv1}', {}, /cannot have 'PROTOCOL_TLSv1' as its ssl_version/],
  ['transport: tcp\nssl: {verify_flags: [VERIFY_X509_STRICT]}', {}, /cannot have 'VERIFY_X509_STRICT'/],
  ['transport: tcp\nssl: {verify_locations: [cadir: d]}', {}, /must have paths, or cafile, capath or cadata/],
  ['tcp_keepalive_cnt: 128', {}, /must be at most 127/],
  ['enable_ssh_minions: True', {}, /does not support the option 'enable_ssh_minions'/],
  [
    'v: {driver: vault}\ndb: {password: "sdb://v/x"}',
    {},
    /master:2:1: Cannot read sdb:..v.x: there is no driver 'vault'/,
  ],
  ['master_tops: {reclass: {}}', {}, /master:1:1: The option 'master_tops' cannot have 'reclass'/],
  ['include: other', { other: 'include: master' }, /other:1:1: The includes form a loop/],
  ['', { 'master.d/a.conf/x': '' }, /Cannot read .*a\.conf: it is a folder/],
])('the master refuses %j in one line', (text, files, message) => {
  expect(() => master(text, files)).toThrow(message);
  expect(() => master(text, files)).toThrow(/^.*$/);
});

test.each([
  ['master: [a, {b: c}]', /option 'master' must be/],
  ['id: ../up', /minion:1:1: The id/],
  ['schedule: [job]', /option 'schedule' must be/],
  ['mine_functions: [test.ping]', /option 'mine_functions' must be/],
  ['providers: {user: pw_user}', /minion:1:1: .*names 'user', but only pkg and service/],
  ['master_type: func', /'master_type'/],
])('the minion refuses %j', (text, message) => {
  expect(() => minion(text)).toThrow(message);
});

test('what Salt itself writes, defaults spelt out and empty options all pass in silence', () => {
  const { opts, warnings } = minion('transport: zeromq\nbeacons: {}\ngrains:\nmine_interval: 60\nmaster: [one]', {
    'minion.d/_schedule.conf': 'schedule:\n  __mine_interval: {enabled: true, function: mine.update}\n',
  });
  expect(warnings).toEqual([]);
  expect([repr(opts.get('grains')), opts.get('master')]).toEqual(['{}', 'one']);
});

test("tuning, misspellings and empty includes warn; users' own keys are kept", () => {
  const { opts, warnings } = master('con_cache: True\nauto_acept: True\nmysql.host: db\ninclude: none/*');
  expect(warnings.map((warning) => warning.replace(/^\S*\//, ''))).toEqual([
    expect.stringContaining('matches no files'),
    "master:1:1: The option 'con_cache' has no effect in Brine",
    "master:2:1: 'auto_acept' is not an option. Did you mean 'auto_accept'?",
  ]);
  expect(opts.get('mysql.host')).toBe('db');
});

test('a file that anyone can change gets a warning', () => {
  const configDir = folderWith({ master: '' });
  chmodSync(join(configDir, 'master'), 0o666);
  expect(loadMasterConfig({ configDir }).warnings).toEqual([expect.stringContaining('chmod o-w')]);
});

describe('the minion id', () => {
  test('is remembered under root_dir, and read back', () => {
    const { opts } = minion('');
    expect(readFileSync(join(opts.get('root_dir'), 'etc/salt/minion_id'), 'utf8')).toBe(opts.get('id'));
    expect(minion('append_domain: lan', { 'etc/salt/minion_id': '\ufeffold\r\n' }).opts.get('id')).toBe('old.lan');
    expect(minion('minion_id_caching: False', { 'etc/salt/minion_id': 'old' }).opts.get('id')).not.toBe('old');
  });

  test.each([
    ['web', [['192.0.2.1', 'web', 'web.example.test']], 'web.example.test'],
    ['web', [['127.0.0.1', 'localhost', 'localhost.localdomain', 'web']], 'web'],
    ['web', [], 'web'],
    ['localhost', [['127.0.0.1', 'localhost', 'box']], 'box'],
  ])('of host %s with hosts %j is %s', (host, lines, id) => {
    const entries = lines.map(([address, ...names]) => ({ address, names }));
    expect(guessId(host, entries)).toBe(id);
  });
});
