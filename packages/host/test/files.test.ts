import { chmodSync, fstatSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { generateJid, isInside, isJid, replaceFile, runProgram, writeFileAtomic } from '../src/index.ts';

it('replaces a file whole or not at all, privately until it is done', () => {
  const folder = mkdtempSync(join(tmpdir(), 'files-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, 'f');
  writeFileSync(path, 'old');
  chmodSync(path, 0o754);
  const failing = (fd: number) => {
    writeFileSync(fd, 'half');
    throw new Error(`mode ${(fstatSync(fd).mode & 0o777).toString(8)}`);
  };
  expect(() => replaceFile(path, failing)).toThrow('mode 600');
  expect([readFileSync(path, 'utf8'), readdirSync(folder)]).toEqual(['old', ['f']]);
  writeFileAtomic(path, 'new');
  expect([readFileSync(path, 'utf8'), statSync(path).mode & 0o777]).toEqual(['new', 0o754]);
});

it('does not take a sibling with the same prefix for a child', () => {
  expect(['/srv/a', '/srv/a/b', '/srv/ab', '/srv/a/../b'].map((path) => isInside('/srv/a', path))).toEqual([
    true,
    true,
    false,
    false,
  ]);
});

it('passes arguments without a shell', () => {
  expect(runProgram('printf', ['%s', '$(id); *']).stdout).toBe('$(id); *');
});

it('gives job ids that only go up', () => {
  const jids = Array.from({ length: 5000 }, generateJid);
  expect(jids.every((jid, index) => isJid(jid) && jid > (jids[index - 1] ?? ''))).toBe(true);
});
