import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { repr, toValue } from '@brine/values';
import { afterAll, describe, expect, test } from 'vitest';
import { allFlags, helpText, parseWords, spellings } from '../src/command/parse.ts';
import { applySaltfile } from '../src/command/saltfile.ts';
import { SALT_CP } from '../src/cp/main.ts';
import { SALT_KEY } from '../src/key/spec.ts';
import { readJob } from '../src/salt/job.ts';
import { SALT } from '../src/salt/spec.ts';

const parse = (line) => parseWords(SALT, typeof line === 'string' ? line.split(' ') : line);

describe('options', () => {
  test.each([
    ['m1 -v test.ping --out json', ['m1', 'test.ping'], "{'verbose': True, 'output': 'json'}"],
    ['-vst5 m1', ['m1'], "{'verbose': True, 'static': True, 'timeout': 5}"],
    ['--summ --hide --no-colour', [], "{'cli_summary': True, 'show_timeout': False, 'no_color': True}"],
    ['--batch-size=25% --batch-w .5', [], "{'batch': '25%', 'batch_wait': 0.5}"],
    ['--out-indent -1 --output=a=b', [], "{'output_indent': -1, 'output': 'a=b'}"],
    ['--delimiter --verb -t 1 -t 2', [], "{'delimiter': '--verb', 'timeout': 2}"],
    ['--state_verbose false', [], "{'state_verbose': False}"],
    ['m1 - -- -v --nope', ['m1', '-', '-v', '--nope'], '{}'],
  ])('%s', (line, words, options) => {
    const parsed = parse(line);
    expect([parsed.words, repr(parsed.options)]).toEqual([words, options]);
  });

  test.each([
    ['--retcode-passthrough', 'no such option: --retcode-passthrough'],
    ['--verbsoe', "no such option: --verbsoe. Did you mean '--verbose'?"],
    ['-vZ', 'no such option: -Z'],
    ['--batch-s 1', 'ambiguous option: --batch-s (--batch-safe-limit, --batch-safe-size, --batch-size?)'],
    ['--async=yes', '--async option does not take a value'],
    ['-t', "option '-t <SECONDS>' argument missing"],
    ['-t soon', "option -t: expected an integer, not 'soon'"],
    ['-l loud', 'option -l: expected one of all, '],
    ['--module-executors sudo', 'Brine does not support --module-executors'],
    ['--start-event', 'Brine does not support --start-event'],
  ])('%s is a usage error', (line, message) => {
    expect(() => parse(line)).toThrow(
      expect.objectContaining({ exitCode: 64, message: expect.stringContaining(message) }),
    );
  });

  test.each([SALT, SALT_KEY, SALT_CP])('$name gives each spelling one meaning, and lists what it supports', (spec) => {
    const names = allFlags(spec).flatMap(spellings);
    expect(names).toEqual([...new Set(names)]);
    expect(helpText(spec)).toContain('--out-file <FILE>');
    expect(helpText(spec)).not.toMatch(/--range|--start-event/);
  });
});

describe('a Saltfile', () => {
  const folder = mkdtempSync(join(tmpdir(), 'brine-saltfile-'));
  afterAll(() => rmSync(folder, { recursive: true }));

  function withSaltfile(text, line = []) {
    const path = join(folder, 'Saltfile');
    writeFileSync(path, text);
    const { options } = parse([...line, '--saltfile', path]);
    applySaltfile(SALT, options);
    return repr(options);
  }

  test('fills in only what the line leaves out, from its own section', () => {
    const text = 'salt: {timeout: 9, output: yaml, show_timeout: false}\nsalt-key: {yes: true}';
    expect(withSaltfile(text, ['--out=json'])).toBe("{'output': 'json', 'timeout': 9, 'show_timeout': False}");
  });

  test.each([
    ['salt: {timeout: soon}', /Saltfile: option timeout: expected an integer/],
    ['salt: {start_event: true}', /Saltfile: Brine does not support/],
    ['salt: [a]', /Saltfile must map each command/],
    ['salt: {a', /Saltfile:1:/],
  ])('%s is an error that names the file', (text, message) => {
    expect(() => withSaltfile(text)).toThrow(message);
  });
});

describe('the job', () => {
  function jobOf(line) {
    const { words, options } = parse(line);
    const { tgtType, tgt, fun, arg } = readJob(words, options);
    return repr(toValue([tgtType, tgt, fun, arg]));
  }

  test.each([
    ['m1 f 007 k=007 yes', "['glob', 'm1', 'f', [7, True, {'__kwarg__': True, 'k': 7}]]"],
    ['m1 f --no-parse=j,k k=007', "['glob', 'm1', 'f', [{'__kwarg__': True, 'k': '007'}]]"],
    [['-L', 'a, b,', 'f'], "['list', ['a', 'b'], 'f', []]"],
    [['-L', 'a b', 'f'], "['list', ['a', 'b'], 'f', []]"],
    ['-I a:b f', "['pillar', 'a:b', 'f', []]"],
    ['m1 f,g a,b , c', "['glob', 'm1', ['f', 'g'], [['a,b'], ['c']]]"],
    ['m1 f,g,h a,,b c', "['glob', 'm1', ['f', 'g', 'h'], [['a'], [], ['b', 'c']]]"],
    ['m1 f,g --args-separator=:: 1,2 :: k=v', "['glob', 'm1', ['f', 'g'], [['1,2'], [{'__kwarg__': True, 'k': 'v'}]]]"],
    ['-d', "['glob', '*', 'sys.doc', []]"],
    ['m1 -d test.ping', "['glob', 'm1', 'sys.doc', ['test.ping']]"],
  ])('%s', (line, job) => {
    expect(jobOf(line)).toBe(job);
  });

  test.each([
    ['m1 f,g', 42, 'without defining all arguments'],
    ['m1 f,g a,b,c', 42, 'more arguments than commands'],
    ['-E -L m1 f', 64, '--pcre/--list are mutually exclusive'],
    ['m1 -d a b', 64, 'one method at one time'],
  ])('%s exits %i', (line, exitCode, message) => {
    expect(() => jobOf(line)).toThrow(expect.objectContaining({ exitCode, message: expect.stringContaining(message) }));
  });
});
