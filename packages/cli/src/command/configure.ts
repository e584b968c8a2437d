import { dirname } from 'node:path';
import { type ConfigRequest, type LoadedConfig, loadMasterConfig, openLog } from '@brine/config';
import type { Logger, LogLevel } from '@brine/host';
import { type Dict, textAt, truthy, type Value } from '@brine/values';
import { type ParsedArguments, parseArguments } from '@brine/yaml';
import type { CommandLine } from './run.ts';

export interface Configured {
  /** The config, with the command line's options laid over it. */
  readonly opts: Dict;
  readonly log: Logger;
}

export function configure(line: CommandLine, load: (request: ConfigRequest) => LoadedConfig): Configured {
  return openLogFor(load({ configDir: line.configDir, overrides: line.options }), 'warning');
}

/** For commands that borrow the master's config. The master warns about it at its start; they need not at each call. */
export function configureClient(line: CommandLine, logFileKey = 'log_file'): Configured {
  const loaded = loadMasterConfig({ configDir: line.configDir, overrides: line.options });
  loaded.opts.set('log_file', loaded.opts.get(logFileKey) ?? null);
  return openLogFor(loaded, 'info');
}

/** Salt's commands and daemons add this option, and trees read it. */
export function addConfigDir(opts: Dict): void {
  opts.set('config_dir', dirname(textAt(opts, 'conf_file') ?? ''));
}

function openLogFor({ opts, warnings }: LoadedConfig, level: LogLevel): Configured {
  addConfigDir(opts);
  const log = openLog(opts, { console: true });
  for (const warning of warnings) log.log(level, warning);
  return { opts, log };
}

/** Reads a function's arguments by Salt's rules, minding `--no-parse`. */
export function functionArguments(words: readonly Value[], opts: Dict): ParsedArguments {
  const names = textAt(opts, 'no_parse') ?? process.env.SALT_NO_PARSE ?? '';
  return parseArguments(words, { noParse: names.split(',').map((name) => name.trim()) });
}

/** The exit code for a failure on which Salt exits 0. */
export function lenientExit(opts: Dict, strictCode = 1): number {
  return truthy(opts.get('strict_exit')) ? strictCode : 0;
}
