// Rows of docs/security.md that concern what a minion runs and fetches.
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dict } from '@brine/values';
import { expect, test } from 'vitest';
import { scratchMinion } from '../../../test/support/scratch-minion.ts';
import { downloadPath } from '../src/file/source/source.ts';

test('no URL or environment moves a download out of the cache', () => {
  const place = (url: string, saltenv = 'base') => downloadPath(dict({ cachedir: '/cache' }), url, saltenv);
  expect(place('http://host/a/b.tar')).toBe('/cache/extrn_files/base/host/a/b.tar');
  for (const path of ['/../../../x', '/a?/../../../../x', '//etc/passwd', '/%2e%2e/%2e%2e/x', '/a/..']) {
    expect(place(`http://host${path}`)).toMatch(/^\/cache\/extrn_files\/base\/host\/./);
  }
  for (const url of ['http://../x', 'http://user@../x', 'http:///x']) expect(() => place(url)).toThrow('names no host');
  expect(() => place('http://host/a', '../../x')).toThrow('outside the cache');
});

test('a script runs from a private file with a new name, and not at all if it cannot be fetched', () => {
  const { run, folder } = scratchMinion({ 'self.sh': '#!/bin/sh\nstat -c "%a %n" "$0"' });
  const script = (source: string) => run('cmd.script', [source], dict({ cwd: folder })).value;
  const [first, second] = [1, 2].map(() => script('salt://self.sh').get('stdout'));
  expect(first).toMatch(/^500 .*\.[0-9a-f]{16}\.sh$/);
  expect(second).not.toBe(first);
  expect(script('salt://missing.sh').get('pid')).toBe(0);
});

test('names of files and processes start no command', () => {
  const { run, folder } = scratchMinion();
  const name = '$(touch ran);`touch ran`';
  const [before, path] = [process.cwd(), join(folder, `-e ${name}`)];
  writeFileSync(path, 'needle\n');
  process.chdir(folder);
  try {
    expect(run('file.grep', [path, 'needle'], dict({})).value.get('stdout')).toBe('needle');
    expect(run('ps.pgrep', [`zz${name}`], dict({})).value).toBe(null);
  } finally {
    process.chdir(before);
  }
  expect(readdirSync(folder)).not.toContain('ran');
});
