import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { loadIdentity } from '@brine/store';
import type { Fields } from '@brine/values';
import { Fleet } from './fleet.ts';

export const addressOf = (fleet: Fleet) => `127.0.0.1:${fleet.retPort}`;

/** Masters that are not yet started, with one key pair. Each has the pillar `who` and the file `who`: a, b, ... */
export async function mastersWithOneKey(count: number, config: Fields = {}) {
  const fleets: Fleet[] = [];
  for (let index = 0; index < count; index++) {
    const fleet = await Fleet.create({ auto_accept: true, ...config });
    const [who, pki] = [String.fromCharCode(97 + index), join(fleet.masterDir, 'pki')];
    fleet.write('pillar/top.sls', "base: {'*': [who]}");
    fleet.write('pillar/who.sls', `who: ${who}`);
    fleet.write('states/who', who);
    mkdirSync(pki, { mode: 0o700 });
    if (fleets[0]) cpSync(join(fleets[0].masterDir, 'pki'), pki, { recursive: true });
    else loadIdentity(pki, 'master', 2048);
    fleets.push(fleet);
  }
  return fleets;
}
