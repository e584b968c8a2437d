import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { UserError } from '@brine/host';
import { type Dict, textAt } from '@brine/values';

// The kernel's limit. Node would silently cut a longer path short.
const MAX_PATH_BYTES = 107;

/** A socket of the daemon whose options these are. Readers connect to `pub`, writers to `pull`. */
export function socketPath(opts: Dict, kind: 'pub' | 'pull' | 'ask'): string {
  const path = join(textAt(opts, 'sock_dir') ?? '', `${stem(opts)}_${kind}.ipc`);
  if (Buffer.byteLength(path) > MAX_PATH_BYTES) {
    throw new UserError(`The socket path ${path} is over ${MAX_PATH_BYTES} bytes long. Set a shorter sock_dir.`);
  }
  return path;
}

function stem(opts: Dict): string {
  if (opts.get('__role') !== 'minion') return 'master_event';
  const digest = createHash(textAt(opts, 'hash_type') ?? 'sha256').update(textAt(opts, 'id') ?? '');
  return `minion_event_${digest.digest('hex').slice(0, 10)}`;
}
