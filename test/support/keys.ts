import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { generateKeyPair } from '@brine/crypto';
import type { Fleet } from './fleet.ts';

const [FIRST, SECOND] = [generateKeyPair(2048).publicPem, generateKeyPair(2048).publicPem];
const FOLDERS = ['minions', 'minions_denied', 'minions_pre', 'minions_rejected'];

/** Gives the master's PKI folder these minion keys and no others. A denied key differs from the rest. */
export function plantKeys(fleet: Fleet, paths: string[]) {
  for (const folder of FOLDERS) rmSync(join(fleet.masterDir, 'pki', folder), { recursive: true, force: true });
  for (const path of paths) fleet.write(`master/pki/${path}`, path.startsWith('minions_denied') ? SECOND : FIRST);
}

/** Each minion key's path, with a mark on those that were planted as denied. */
export function keysOnDisk(fleet: Fleet) {
  const pki = join(fleet.masterDir, 'pki');
  return readdirSync(pki, { recursive: true, encoding: 'utf8' })
    .filter((path) => FOLDERS.includes(path.split('/')[0] as string) && path.includes('/'))
    .map((path) => (readFileSync(join(pki, path), 'utf8') === SECOND ? `${path} (second)` : path))
    .sort();
}
