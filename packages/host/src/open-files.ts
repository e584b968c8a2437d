import { readFileSync } from 'node:fs';

/** How many files and sockets this process may have open. Node has raised it to the hard limit as it started. */
export function openFileLimit(): number {
  const limit = /^Max open files\s+(\d+)/m.exec(readFileSync('/proc/self/limits', 'utf8'))?.[1];
  return limit ? Number(limit) : Number.POSITIVE_INFINITY;
}
