import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { loadMinionConfig } from '@brine/config';
import { Logger } from '@brine/host';
import { type LocalMinion, openLocalMinion } from '@brine/runtime';
import { onTestFinished } from 'vitest';

/** A masterless minion with these state files, in a folder that goes when the test ends. */
export function scratchMinion(
  files: Record<string, string> = {},
  config: object = {},
): LocalMinion & { folder: string } {
  const folder = mkdtempSync(join(tmpdir(), 'brine-state-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const roots = { file_roots: { base: [join(folder, 'states')] }, pillar_roots: { base: [join(folder, 'pillar')] } };
  const options = { id: 'minion', root_dir: folder, file_client: 'local', ...roots, ...config };
  writeFileSync(join(folder, 'minion'), JSON.stringify(options));
  for (const [name, text] of Object.entries(files)) {
    const path = join(folder, 'states', name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text.replaceAll('$FOLDER', folder));
  }
  const { opts } = loadMinionConfig({ configDir: folder });
  return { ...openLocalMinion({ opts, log: new Logger(() => {}) }), folder };
}
