import { appendFileSync } from 'node:fs';
import { type Dict, textAt, truthy, type Value } from '@brine/values';
import { print, printError } from '../command/streams.ts';
import { warnOfUnknownMode } from './highstate/layout.ts';
import { formatOutput, isMachineReadable } from './outputters.ts';

/** The `--out-file`s that this process has written to: only the first write replaces the old content. */
const begun = new Set<string>();

/**
 * Shows data on stdout or in `--out-file`. `outputter` is the data's own preference, which `--out` overrides.
 * Gives false when nobody reads stdout any more.
 */
export function display(data: Value, outputter: string | undefined, opts: Dict, retcode = 0): boolean {
  const text = formatOutput(data, outputter, opts, retcode);
  if (!textAt(opts, 'output_file')) return text === '' || print(text);
  writeOutputFile(opts, text === '' ? '' : `${text}\n`);
  return true;
}

/** Fails at once, before a job runs, if `--out-file` cannot be written. */
export function prepareOutput(opts: Dict): void {
  warnOfUnknownMode(opts);
  writeOutputFile(opts, '');
}

/** A line for people. Salt prints these on stdout; here they go to stderr when a program reads the output. */
export function notice(text: string, opts: Dict): void {
  if (isMachineReadable(opts)) printError(text);
  else print(text);
}

function writeOutputFile(opts: Dict, text: string): void {
  const path = textAt(opts, 'output_file');
  if (!path) return;
  appendFileSync(path, text, { flag: begun.has(path) || truthy(opts.get('output_file_append')) ? 'a' : 'w' });
  begun.add(path);
}
