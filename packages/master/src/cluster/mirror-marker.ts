import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { readTextIfExists, writeFileAtomic } from '@brine/host';
import type { KeyStore } from '@brine/store';

/** Names the cluster whose keys the folders hold. */
const MARKER = { name: '.brine_cluster', format: 1 };

const pathOf = ({ pkiDir }: KeyStore): string => join(pkiDir, MARKER.name);
const markerOf = (clusterUuid: string): string => `${MARKER.format} ${clusterUuid}\n`;

export function isMirrorOf(folders: KeyStore, clusterUuid: string): boolean {
  return readTextIfExists(pathOf(folders)) === markerOf(clusterUuid);
}

export function markAsMirror(folders: KeyStore, clusterUuid: string): void {
  writeFileAtomic(pathOf(folders), markerOf(clusterUuid), { mode: 0o644 });
}

/** A single master's keys are its own: if it joins again, the cluster's must not overwrite them. */
export function unmarkAsMirror(folders: KeyStore): void {
  rmSync(pathOf(folders), { force: true });
}
