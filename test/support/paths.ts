import { existsSync } from 'node:fs';
import { join } from 'node:path';

export const ROOT = join(__dirname, '../..');
export const BRINE_BIN = join(ROOT, 'bin');

export type SaltRelease = '3008' | '3006';

/** The folder that holds `python`, `salt-master` and the rest for a pinned release. */
export function saltBin(release: SaltRelease): string {
  const folder = join(ROOT, '.venvs', `salt-${release}`, 'bin');
  if (!existsSync(join(folder, 'salt-call'))) throw new Error(`Salt ${release} is missing. Run: npm run install-salt`);
  return folder;
}
