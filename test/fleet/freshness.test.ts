import { readFileSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { WirePeer } from '../support/wire-peer.ts';

// Whatever is cached on the way, a run or a pillar is made from the files and facts as they are now.

let fleet: Fleet;
const at = (path: string) => join(fleet.root, path);
const read = (path: string) => readFileSync(at(path), 'utf8');

beforeAll(async () => {
  fleet = await Fleet.create();
  await fleet.startMaster();
  await fleet.join('m1');
});
afterAll(() => fleet.close());

async function apply(sls: string) {
  const { status, stdout } = await fleet.run('salt', ['m1', 'state.apply', sls]);
  expect(status, stdout).toBe(0);
}

const copy = (name: string, source: string) =>
  `${at(name)}:\n  file.managed: [source: 'salt://${source}', template: jinja]\n`;

/** Leaves the size and the time of modification as they were. */
function editQuietly(path: string, old: string, text: string) {
  const { atime, mtime } = statSync(at(path));
  utimesSync(fleet.write(path, read(path).replace(old, text)), atime, mtime);
}

test('an edit of the same size and time shows in the next run: of a template, an import or its data', async () => {
  fleet.write('states/edit.sls', copy('edited', 'edit.j2'));
  fleet.write('states/edit.j2', "{% from 'edit.jinja' import b, data %}a1 {{ b }} {{ data.c }}");
  fleet.write('states/edit.jinja', "{% import_yaml 'edit.yaml' as data %}{% set b = 'b1' %}");
  fleet.write('states/edit.yaml', 'c: c1');
  await apply('edit');
  await apply('edit');
  editQuietly('states/edit.j2', 'a1', 'a2');
  editQuietly('states/edit.jinja', 'b1', 'b2');
  editQuietly('states/edit.yaml', 'c1', 'c2');
  await apply('edit');
  expect(read('edited')).toBe('a2 b2 c2');
});

test('a template runs its commands every time, and changes only its own copy of imported data', async () => {
  fleet.write('states/count.yaml', 'items: [first]');
  fleet.write(
    'states/count.j2',
    `{% import_yaml 'count.yaml' as data %}{% do data['items'].append(salt['cmd.shell']('echo >> ${at('tally')}; wc -l < ${at('tally')}')) %}{{ data['items'] | join(' ') }}`,
  );
  fleet.write('states/count.sls', ['count1', 'count2', 'count3'].map((name) => copy(name, 'count.j2')).join(''));
  await apply('count');
  await apply('count');
  expect(['count1', 'count2', 'count3'].map(read)).toEqual(['first 4', 'first 5', 'first 6']);
});

const write = (path: string) => `echo new > ${path}`;

test.each<[string, (path: string) => string]>([
  ['file', (path) => `${path}:\n  file.managed: [contents: new]\n`],
  ['quiet', (path) => `edit:\n  cmd.run: [name: '${write(path)}', stateful: true]\n`],
  [
    'parallel',
    (path) =>
      `edit:\n  cmd.run: [name: '${write(path)}', parallel: true, require_in: [file: ${at('parallel-after')}]]\n`,
  ],
  ['condition', (path) => `${fleet.root}:\n  file.exists: [onlyif: '${write(path)}']\n`],
  [
    'template',
    (path) =>
      `${at('template-empty')}:\n  file.managed: [template: jinja, contents: "{% raw %}{% do salt['cmd.shell']('${write(path)}') %}{% endraw %}"]\n`,
  ],
])('a run sees what it has itself done to a file on the master: %s', async (name, edit) => {
  fleet.write('template-empty', '\n');
  fleet.write(`${name}-before`, 'old\n');
  const source = fleet.write(`states/${name}.txt`, 'old\n');
  fleet.write(
    `states/${name}.sls`,
    copy(`${name}-before`, `${name}.txt`) + edit(source) + copy(`${name}-after`, `${name}.txt`),
  );
  await apply(name);
  expect([read(`${name}-before`), read(`${name}-after`)]).toEqual(['old\n', 'new\n']);
});

test('each minion gets a pillar from its own grains, and from the files as they are', async () => {
  fleet.write('pillar/top.sls', "base:\n  '*': [site, fixed]");
  fleet.write('pillar/fixed.sls', 'shared: {size: 1}');
  fleet.write('pillar/defaults.yaml', 'seen: []');
  fleet.write(
    'pillar/site.sls',
    "{% import_yaml 'defaults.yaml' as data %}{% do data.seen.append(grains.get('site')) %}shared: {{ data | json }}",
  );
  const [a, b] = [await WirePeer.admitted(fleet, 'a'), await WirePeer.admitted(fleet, 'b')];
  const both = async () => [await a.pillar({ site: 'ams' }), await b.pillar({ site: 'sin' })];
  const expected = (size: number) => ['ams', 'sin'].map((site) => ({ shared: { seen: [site], size } }));
  expect([await both(), await both()]).toEqual([expected(1), expected(1)]);
  editQuietly('pillar/fixed.sls', '1', '2');
  expect(await both()).toEqual(expected(2));
});
