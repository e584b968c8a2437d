import { readdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { loadMasterConfig, openLog } from '../src/index.ts';
import { folderWith } from './scratch.ts';

afterEach(() => vi.restoreAllMocks());

function logWith(config, file = '$DIR/logs/master') {
  const configDir = folderWith({ master: `log_file: ${file}\n${config}` });
  const shown = [];
  vi.spyOn(process.stderr, 'write').mockImplementation((text) => shown.push(text) > 0);
  const path = join(configDir, 'logs/master');
  const log = openLog(loadMasterConfig({ configDir }).opts, { console: true });
  return { log, shown, path, written: (suffix = '') => readFileSync(path + suffix, 'utf8') };
}

test("each sink has its own level, and Salt's format", () => {
  const { log, shown, path, written } = logWith('log_level_logfile: info');
  log.debug('one');
  log.child('master').info('two %s $&');
  log.error('three');
  expect(shown).toEqual(['[ERROR   ] three\n']);
  expect(written()).toMatch(
    /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} \[brine.master {5}:0 {3}\]\[INFO {4}\]\[\d+\] two %s \$&\n.*three\n$/,
  );
  expect(statSync(path).mode & 0o007).toBe(0);
});

test('the most specific granular level wins', () => {
  const { log, shown } = logWith(
    "log_fmt_console: '%(message)s'\nlog_granular_levels: {salt: error, salt.master: debug}",
  );
  log.child('master').child('auth').debug('shown');
  log.child('mastery').warning('hidden');
  expect(shown).toEqual(['shown\n']);
});

test('a message cannot start a line or steer a terminal', () => {
  const { log, shown } = logWith('');
  log.error('id a\n[ERROR   ] forged\r\x1b[2J\u2028');
  expect(shown).toEqual(['[ERROR   ] id a\n    [ERROR   ] forged\\x0d\\x1b[2J\\u2028\n']);
});

test('a file that is moved away is opened anew', () => {
  const { log, path, written } = logWith("log_fmt_logfile: '%(message)s'");
  log.error('old');
  renameSync(path, `${path}.1`);
  log.error('new');
  expect([written('.1'), written()]).toEqual(['old\n', 'new\n']);
});

test('rotation by size keeps as many files as asked', () => {
  const { log, path, written } = logWith(
    "log_fmt_logfile: '%(message)s'\nlog_rotate_max_bytes: 6\nlog_rotate_backup_count: 2",
  );
  for (const word of ['one', 'two', 'six', 'ten']) log.error(word);
  expect([written('.2'), written('.1'), written()]).toEqual(['two\n', 'six\n', 'ten\n']);
  expect(readdirSync(join(path, '..'))).toHaveLength(3);
});

test('a full disk is reported once, and stops nothing', () => {
  const { log, shown } = logWith('log_level: quiet\nlog_level_logfile: error', '/dev/full');
  log.error('one');
  log.error('two');
  expect(shown).toEqual([expect.stringMatching(/Cannot write the log file \/dev\/full: ENOSPC/)]);
});
