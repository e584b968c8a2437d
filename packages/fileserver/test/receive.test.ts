import { dict, type Fields } from '@brine/values';
import { expect, test } from 'vitest';
import { receiveFile } from '../src/index.ts';
import { scratch } from './scratch.ts';

function master(options: Fields = { file_recv: true, file_recv_max_size: 1 }) {
  const folder = scratch();
  const opts = dict({ cachedir: `${folder.top}/cache`, ...options });
  const push = (load: Fields, id = 'web1') =>
    receiveFile(opts, id, dict({ path: ['etc', 'motd'], loc: 0, data: 'one', ...load }), folder.log);
  return { ...folder, push, stored: () => folder.sh('grep -r "" . || true') };
}

test('is off by default', () => {
  const { push, stored, messages } = master({});
  expect([push({}), stored(), messages]).toEqual([false, '', [expect.stringContaining('file_recv is not enabled')]]);
});

test("stores chunks in the authenticated sender's folder, whatever id the load claims", () => {
  const { push, stored } = master();
  const second = { id: 'db1', loc: 3, data: Buffer.from('two') };
  expect([push({ id: 'db1' }), push(second), push(second)]).toEqual([true, true, true]);
  expect(stored()).toBe('./cache/minions/web1/files/etc/motd:onetwo\n');
  expect([push({ data: 'new' }), stored()]).toEqual([true, './cache/minions/web1/files/etc/motd:new\n']);
});

test('refuses a path or an id that leads elsewhere', () => {
  const { push, stored } = master();
  const paths = [['..', 'data.p'], ['../../db1/files/x'], ['a', '..', '..', 'x'], ['', 'x'], ['a\0'], [], [1], 'x'];
  for (const path of paths) expect(push({ path }), String(path)).toBe(false);
  for (const id of ['..', '.', '', 'a/b', '../db1']) expect(push({}, id), id).toBe(false);
  expect([stored(), push({})]).toEqual(['', true]);
});

test('refuses a bad offset, bad data, a gap, and more than file_recv_max_size', () => {
  const { push } = master();
  const megabyte = Buffer.alloc(1024 * 1024);
  expect(push({})).toBe(true);
  const loads = [{ loc: -1 }, { loc: '0' }, { data: null }, { loc: 4 }, { loc: 1, data: megabyte }];
  expect(loads.map((load) => push(load))).toEqual(loads.map(() => false));
  expect(push({ data: megabyte })).toBe(true);
});
