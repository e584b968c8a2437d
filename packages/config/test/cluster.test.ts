import { expect, test } from 'vitest';
import { loadMasterConfig } from '../src/index.ts';
import { folderWith } from './scratch.ts';

const CLUSTER = 'cluster_id: prod\nstore_url: postgresql://db/brine\n';
const load = (text: string) => () => loadMasterConfig({ configDir: folderWith({ master: text }) });

test.each([
  ['cluster_id: prod\ncluster_peers: [10.0.0.2]', /master:2.*Remove the option 'cluster_peers'.*'store_url'/s],
  [`${CLUSTER}cluster_pki_dir: /mnt/pki`, /master:3.*'cluster_pki_dir'.*as master\.pem and master\.pub/s],
  [`${CLUSTER}cluster_timeout: 1`, /master:3.*must be 3 seconds or more/s],
])('refuses %j, and says what to do', (text, message) => {
  expect(load(text)).toThrow(message);
});

test("takes the defaults of Salt's cluster options", () => {
  expect(load(`${CLUSTER}cluster_peers: []\ncluster_pki_dir: null`)().opts.get('cluster_timeout')).toBe(10);
});
