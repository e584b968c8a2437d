import { readFileSync } from 'node:fs';
import type { FileClient } from '@brine/plugin';
import { Dict, dict, dictAt, type Fields, listAt } from '@brine/values';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { FileServer, remoteFileClient } from '../src/index.ts';
import { MANIFEST_COMMAND, MAX_MANIFEST_PATHS } from '../src/manifest.ts';
import { scratch } from './scratch.ts';

const ONE = '_file_hash_and_stat';

beforeEach(() => void vi.useFakeTimers({ toFake: ['performance'] }));
afterEach(() => void vi.useRealTimers());

/** A minion whose cache has the files that `script` makes, as after an earlier run. */
function afterOneRun(script: string, options: Fields = {}, hasManifest = true) {
  const folder = scratch(`mkdir -p srv/base srv/dev cache; cd srv/base\n${script}\ncd ../..; cp -r srv cache/files`);
  const file_roots = { base: [`${folder.top}/srv/base`], dev: [`${folder.top}/srv/dev`] };
  const server = new FileServer(dict({ file_roots, ...options }));
  const master = { knowsManifest: true, asked: [] as string[], sizes: [] as number[] };
  const request = (command: string, load = new Dict()) => {
    master.asked.push(command);
    master.sizes.push(listAt(load, 'paths')?.length ?? 1);
    return command === MANIFEST_COMMAND && !master.knowsManifest ? new Dict() : server.handle(command, load);
  };
  const plain = remoteFileClient({ request }, dict({ cachedir: `${folder.top}/cache` }));
  const client = plain.remembering?.(hasManifest) as FileClient;
  const read = (path: string, saltenv = 'base') => {
    const copy = client.fetch(path, saltenv);
    return copy && readFileSync(copy, 'utf8');
  };
  return { ...folder, server, master, plain, client, read };
}

const TREE = `mkdir -p web/files db; echo w > web/init.sls; echo c > web/files/conf; echo d > db/init.sls; echo t > top.sls`;

test('one request answers for all that the last run used, and for the SLS names that it missed', () => {
  const { read, master } = afterOneRun(TREE);
  const paths = ['top.sls', 'web.sls', 'web/init.sls', 'db.sls', 'db/init.sls', 'web/files/conf'];
  expect(paths.map((path) => read(path))).toEqual(['t\n', undefined, 'w\n', undefined, 'd\n', 'c\n']);
  expect(master.asked).toEqual([MANIFEST_COMMAND]);
});

test('it says what single requests say, in each environment, for ignored, linked and oddly named files', () => {
  const script = `${TREE}; echo x > web/old.swp; echo q > 'a?saltenv=dev'; echo p > '|pipe'; chmod 4750 top.sls
    echo other > ../dev/top.sls; echo s > ../../secret; echo l > leak`;
  const { client, plain, sh } = afterOneRun(script, { file_ignore_glob: ['*.swp'] });
  sh('ln -sf ../../secret srv/base/leak; rm srv/base/db/init.sls');
  const paths = ['top.sls', 'web/old.swp', 'a?saltenv=dev', '|pipe', 'leak', 'db/init.sls', './web//init.sls'];
  const answers = (files: FileClient) =>
    ['base', 'dev', 'none', '..'].map((saltenv) => paths.map((path) => files.describe(path, saltenv)));
  expect(answers(client)).toEqual(answers(plain));
  expect(answers(client)[0]?.map(Boolean)).toEqual([true, false, true, true, false, false, true]);
});

test('answers last until they are forgotten, or for a second', () => {
  const { read, sh, client } = afterOneRun(TREE);
  expect([read('top.sls'), read('web.sls')]).toEqual(['t\n', undefined]);
  sh('echo T > srv/base/top.sls; echo n > srv/base/web.sls');
  client.forget?.();
  expect([read('top.sls'), read('web.sls')]).toEqual(['T\n', 'n\n']);
  sh('echo U > srv/base/top.sls');
  vi.advanceTimersByTime(1001);
  expect(read('top.sls')).toBe('U\n');
});

test('a file that changes between the manifest and its download arrives as it is now', () => {
  const { read, sh } = afterOneRun(TREE);
  sh('echo 1 > srv/base/db/init.sls');
  read('top.sls');
  sh('echo 2 > srv/base/db/init.sls');
  expect(read('db/init.sls')).toBe('2\n');
});

const LARGE = 'mkdir $(seq 100 199); touch $(for name in a b c d e f; do seq -f %g/$name 100 199; done)';
const formulas = Array.from({ length: 100 }, (_, index) => String(100 + index));

test('a large tree is asked about in batches, which start small again after a change', () => {
  const { client, master } = afterOneRun(LARGE);
  const walk = () => {
    master.sizes.length = 0;
    for (const formula of formulas)
      for (const name of 'abcdef') expect(client.describe(`${formula}/${name}`, 'base')).toBeDefined();
    return master.sizes;
  };
  expect(walk()).toEqual([MAX_MANIFEST_PATHS, MAX_MANIFEST_PATHS, 88]);
  client.forget?.();
  expect(walk()).toEqual([1, 4, 16, 64, 256, 256, 3]);
});

test('a run too slow to use its guesses makes few', () => {
  const { client, master } = afterOneRun(LARGE);
  for (const formula of formulas.slice(0, 4)) {
    for (const name of 'ab') client.describe(`${formula}/${name}`, 'base');
    vi.advanceTimersByTime(1001);
  }
  expect(master.sizes).toEqual([MAX_MANIFEST_PATHS, 8, 8, 8]);
});

test('the master hashes no large file on a guess, and bounds a request', () => {
  const { server } = afterOneRun('head -c 300000 /dev/zero > big; touch small');
  const answered = (paths: Fields[string]) =>
    dictAt(server.handle(MANIFEST_COMMAND, dict({ saltenv: 'base', paths })) as Dict, 'files')?.keys();
  expect([answered(['small', 'big', 7]), answered(['big', 'small']), answered('small')]).toEqual([
    ['small'],
    ['big', 'small'],
    [],
  ]);
  expect(answered(Array.from({ length: 1000 }, (_, n) => `f${n}`))).toHaveLength(MAX_MANIFEST_PATHS);
});

test('a master that offers no manifest is asked once for each file', () => {
  const { read, master } = afterOneRun(TREE, {}, false);
  expect(['top.sls', 'top.sls', 'db/init.sls'].map((path) => read(path))).toEqual(['t\n', 't\n', 'd\n']);
  expect(master.asked).toEqual([ONE, ONE]);
});

test('so is one that takes over in the middle of a run', () => {
  const { read, master } = afterOneRun(TREE);
  master.knowsManifest = false;
  expect([read('top.sls'), master.asked]).toEqual(['t\n', [MANIFEST_COMMAND, ONE]]);
});
