import { openSync, writeFileSync } from 'node:fs';
import { type Dict, textAt, truthy, type Value } from '@brine/values';
import { print, printError } from '../command/streams.ts';
import { warnOfUnknownMode } from './highstate/layout.ts';
import { formatOutput, isMachineReadable } from './outputters.ts';

/** `--out-file` is opened once and stays open, since a command may give up root before it has anything to show. */
const openFiles = new Map<string, number>();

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
  const fd = openFiles.get(path) ?? openSync(path, truthy(opts.get('output_file_append')) ? 'a' : 'w');
  openFiles.set(path, fd);
  writeFileSync(fd, text);
}
