import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { KeyStore } from '@brine/store';
import { expect, it, onTestFinished, vi } from 'vitest';
import { waitFor } from '../../../test/support/wait.ts';
import { AcceptedKeys } from '../src/auth/accepted-keys.ts';

it('lists a folder that has settled only once, and sees every change to it', async () => {
  const store = new KeyStore(mkdtempSync(join(tmpdir(), 'pki-')));
  onTestFinished(() => rmSync(store.pkiDir, { recursive: true }));
  const [keys, list] = [new AcceptedKeys(store), vi.spyOn(store, 'list')];
  store.write('accepted', 'a', 'key');
  expect(keys.ids()).toEqual(['a']);
  store.write('accepted', 'b', 'key');
  expect(keys.ids()).toEqual(['a', 'b']);
  await waitFor('the listing to be kept', () => {
    list.mockClear();
    return keys.ids().join() === 'a,b' && list.mock.calls.length === 0;
  });
  store.remove('accepted', 'a');
  expect(keys.ids()).toEqual(['b']);
});
