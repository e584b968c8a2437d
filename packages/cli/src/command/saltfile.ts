import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { statIfExists, UserError } from '@brine/host';
import { Dict, didYouMean, sequenceItems, str, textAt, truthy, type Value } from '@brine/values';
import { loadYaml } from '@brine/yaml';
import type { Flag } from './flags.ts';
import { allFlags, type CommandSpec, storeOption, UsageError } from './parse.ts';
import { printError } from './streams.ts';

/** Fills in the options that the command line left out, from this command's section of a Saltfile. */
export function applySaltfile(spec: CommandSpec, options: Dict): void {
  const path = findSaltfile(textAt(options, 'saltfile') ?? process.env.SALT_SALTFILE);
  options.delete('saltfile');
  if (path === undefined) return;
  const sections = loadYaml(readFileSync(path, 'utf8'), path) ?? new Dict();
  const section = sections instanceof Dict ? (sections.get(spec.name) ?? new Dict()) : null;
  if (!(section instanceof Dict)) throw new UserError(`${path} must map each command to a mapping of options`);
  const flags = new Map(allFlags(spec).map((flag) => [flag.key, flag]));
  for (const [key, value] of section) {
    const flag = flags.get(str(key));
    if (!flag)
      printError(`WARNING: ${path}: ${spec.name} has no option '${str(key)}'.${didYouMean(str(key), flags.keys())}`);
    else if (!options.has(key) && value !== null) adopt(options, flag, value, path);
  }
}

function adopt(options: Dict, flag: Flag, value: Value, path: string): void {
  try {
    if (flag.value === undefined && !flag.unsupported) options.set(flag.key, truthy(value));
    else
      for (const item of (flag.repeats && sequenceItems(value)) || [value])
        storeOption(options, flag, flag.key, str(item));
  } catch (error) {
    throw error instanceof UsageError ? new UsageError(`${path}: ${error.message}`) : error;
  }
}

function findSaltfile(named: string | undefined): string | undefined {
  if (named === '') return undefined;
  if (named === undefined) return ['Saltfile', join(homedir(), '.salt/Saltfile')].find(isTrustedFile);
  if (!statIfExists(named)?.isFile()) throw new UsageError(`'${named}' file does not exist.`);
  return named;
}

/** Otherwise anyone could leave a Saltfile in /tmp, and choose the config of root's next command there. */
function isTrustedFile(path: string): boolean {
  const owner = ownerOfFile(path);
  if (owner === undefined) return false;
  if ([0, process.geteuid?.(), Number(process.env.SUDO_UID)].includes(owner)) return true;
  throw new UserError(`${path} belongs to another user. Name it with --saltfile to use it, or pass --saltfile=''.`);
}

function ownerOfFile(path: string): number | undefined {
  try {
    const stats = statIfExists(path);
    return stats?.isFile() ? stats.uid : undefined;
  } catch {
    // After sudo or su, the current or home directory may be closed to us.
    return undefined;
  }
}
