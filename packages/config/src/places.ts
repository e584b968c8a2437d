import { OptionError, UserError } from '@brine/host';
import { type Dict, formatPosition, type SourcePosition, textAt, type Value } from '@brine/values';
import { ConfigFiles } from './files.ts';

// Options keep no positions. These read the files again, so they are for faults only.

/** `FILE:LINE:COLUMN: ` for a key within an option, to put before a message. Empty if no config file has that key. */
export function placeOf(opts: Dict, path: readonly Value[]): string {
  return prefix(trace(opts, path)[path.length - 1]);
}

/** Puts the place before an `OptionError`. A key that is missing has the place of the section which lacks it. */
export function withPlace(opts: Dict, error: unknown): unknown {
  if (!(error instanceof OptionError)) return error;
  return new UserError(prefix(trace(opts, error.path).at(-1)) + error.message, error.exitCode);
}

function prefix(position: SourcePosition | undefined): string {
  return position ? `${formatPosition(position)}: ` : '';
}

function trace(opts: Dict, path: readonly Value[]): SourcePosition[] {
  try {
    return new ConfigFiles(textAt(opts, 'conf_file') ?? '', `${textAt(opts, '__role')}.d/*.conf`).trace(path);
  } catch {
    // The files have changed since the start. The fault is still worth telling without its place.
    return [];
  }
}
