import { join } from 'node:path';
import { UserError } from '@brine/host';
import { type Dict, textAt } from '@brine/values';

// The kernel's limit. Node would silently cut a longer path short.
const MAX_PATH_BYTES = 107;

/** Readers connect to `pub`, writers to `pull`. */
export function socketPath(opts: Dict, kind: 'pub' | 'pull'): string {
  const path = join(textAt(opts, 'sock_dir') ?? '', `master_event_${kind}.ipc`);
  if (Buffer.byteLength(path) > MAX_PATH_BYTES) {
    throw new UserError(`The socket path ${path} is over ${MAX_PATH_BYTES} bytes long. Set a shorter sock_dir.`);
  }
  return path;
}
