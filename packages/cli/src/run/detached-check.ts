import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chosenConfigDir } from '@brine/config';
import { dict } from '@brine/values';
import type { CommandLine } from '../command/index.ts';

type Run = (line: CommandLine) => Promise<number>;

/** Gives the checks that must leave an installation alone, or that need none, folders of their own. */
export function apartIfNeeded(line: CommandLine, run: Run): Promise<number> {
  const [name, ...words] = line.words;
  const has = (keyword: string): boolean => words.some((word) => word.startsWith(`${keyword}=`));
  if (name === 'migrate.check') return inScratch((scratch) => run(apartFromInstallation(line, scratch)));
  if (name !== 'state.check' || !has('grains') || line.options.has('eauth')) return run(line);
  return inScratch((scratch) => run(withoutMaster(line, scratch, has('file_root'))));
}

async function inScratch(run: (scratch: string) => Promise<number>): Promise<number> {
  const scratch = mkdtempSync(join(tmpdir(), 'brine-'));
  try {
    return await run(scratch);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/**
 * The installation under check may have options that Brine refuses, and must gain no store, log or cache of ours.
 * So the runner gets an empty installation of its own, and is told where the real one is.
 */
function apartFromInstallation(line: CommandLine, scratch: string): CommandLine {
  const namesFolder = line.words.slice(1).some((word) => /^config_dir=|^[^=]*$/.test(word));
  const words = namesFolder
    ? line.words
    : [...line.words, `config_dir=${JSON.stringify(chosenConfigDir(line.configDir))}`];
  const options = line.options.copy().update(dict({ root_dir: scratch, id: 'check' }));
  return { ...line, configDir: scratch, words, options };
}

/** Anyone can run it, whatever folders, user and store the configuration names. A tree that is named needs no configuration. */
function withoutMaster(line: CommandLine, scratch: string, namesTree: boolean): CommandLine {
  const own = dict({
    root_dir: scratch,
    ...Object.fromEntries(
      ['pki_dir', 'cachedir', 'sock_dir', 'log_file', 'token_file'].map((key) => [key, join(scratch, key)]),
    ),
    id: 'check',
    user: String(process.geteuid?.()),
    master_job_cache: 'local_cache',
    store_url: null,
    cluster_id: null,
  });
  const isBare = namesTree && line.configDir === undefined && !process.env.SALT_CONFIG_DIR;
  if (isBare) own.set('pillar_roots', dict({ base: [] }));
  return { ...line, configDir: isBare ? scratch : line.configDir, options: own.update(line.options) };
}
