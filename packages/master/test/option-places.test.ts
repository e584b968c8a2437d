import { join } from 'node:path';
import { loadMasterConfig, placeOf, withPlace } from '@brine/config';
import { readSettings } from '@brine/reactor';
import { readHealthSettings } from '@brine/runner';
import { expect, it } from 'vitest';
import { folderWith } from '../../config/test/scratch.ts';
import { Rules } from '../../reactor/src/rules.ts';
import { fileBackend } from '../src/access/password-file.ts';
import { checkRules } from '../src/access/policy.ts';

const load = (files) => loadMasterConfig({ configDir: folderWith({ master: 'id: boss', ...files }) }).opts;
const readRules = (opts) => new Rules(opts.get('reactor'), console);
const readPasswordFile = (opts) => fileBackend(opts.get('external_auth').get('file'));

it.each([
  ['health:\n  alerts:\n    low_disk:\n      free_mb: lots', readHealthSettings, '4:7'],
  ['health:\n  alerts:\n    low_disc: False', readHealthSettings, '3:5'],
  ["external_auth:\n  pam:\n    ann: [a]\n    bob: ['*']", checkRules, '4:5'],
  ['external_auth:\n  file:\n    ann: [a]', readPasswordFile, '2:3'],
  ['reactor:\n  - a: [a.sls]\n  - b.sls', readRules, '3:5'],
  ['reactor_limits:\n  a: {debounce: never}', readSettings, '2:3'],
])('names the place of the fault in %j', (text, read, place) => {
  const opts = load({ 'master.d/a.conf': text });
  const start = () => {
    try {
      read(opts);
    } catch (error) {
      throw withPlace(opts, error);
    }
  };
  expect(start).toThrow(`master.d/a.conf:${place}: `);
});

it("names the line in the reactor's map", () => {
  const map = join(folderWith({ map: '- a: [a.sls]\n- b.sls' }), 'map');
  expect(() => new Rules(map, console)).toThrow(`${map}:2:3: `);
});

it('finds a key in the file that counts, and gives no place for one that no file has', () => {
  const opts = load({ 'master.d/a.conf': 'schedule: {x: {}, y: {}}', 'master.d/b.conf': 'schedule:\n  y: {}' });
  expect(['x', 'y', 'z'].map((job) => placeOf(opts, ['schedule', job]).split('/').at(-1))).toEqual([
    'a.conf:1:12: ',
    'b.conf:2:3: ',
    '',
  ]);
});
