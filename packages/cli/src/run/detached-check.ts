import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chosenConfigDir } from '@brine/config';
import { dict } from '@brine/values';
import type { CommandLine } from '../command/index.ts';

export const MIGRATE_CHECK = 'migrate.check';

/**
 * The installation under check may have options that Brine refuses, and must gain no store, log or cache of ours.
 * So the runner gets an empty installation of its own, and is told where the real one is.
 */
export async function apartFromInstallation(
  line: CommandLine,
  run: (line: CommandLine) => Promise<number>,
): Promise<number> {
  const scratch = mkdtempSync(join(tmpdir(), 'brine-'));
  const namesFolder = line.words.slice(1).some((word) => /^config_dir=|^[^=]*$/.test(word));
  const words = namesFolder
    ? line.words
    : [...line.words, `config_dir=${JSON.stringify(chosenConfigDir(line.configDir))}`];
  const options = line.options.copy().update(dict({ root_dir: scratch, id: 'check' }));
  try {
    return await run({ ...line, configDir: scratch, words, options });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
