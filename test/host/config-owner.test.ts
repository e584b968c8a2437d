import { chownSync } from 'node:fs';
import { join } from 'node:path';
import { loadMasterConfig } from '@brine/config';
import { findUser } from '@brine/host';
import { expect, test } from 'vitest';
import { folderWith } from '../../packages/config/test/scratch.ts';

function loadWithOwner(file, files) {
  const configDir = folderWith(files);
  chownSync(join(configDir, file), findUser('nobody').uid, -1);
  return () => loadMasterConfig({ configDir }).opts.get('timeout');
}

test('config that another user owns is refused, even if it names that user', () => {
  const refusal = /Refusing .*: its owner is nobody/;
  expect(loadWithOwner('master', { master: 'user: nobody' })).toThrow(refusal);
  expect(loadWithOwner('master.d/a.conf', { 'master.d/a.conf': 'user: nobody' })).toThrow(refusal);
});

test('the user that the main file names may own the included files', () => {
  expect(loadWithOwner('master.d/a.conf', { master: 'user: nobody', 'master.d/a.conf': 'timeout: 9' })()).toBe(9);
});
