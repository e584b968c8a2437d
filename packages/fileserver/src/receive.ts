import { closeSync, constants, fstatSync, ftruncateSync, openSync, writeFileSync } from 'node:fs';
import { errorMessage, type Logger } from '@brine/host';
import { type Dict, listAt, numberAt, repr, toBytes, truthy } from '@brine/values';
import { prepareCachePath } from './cache.ts';
import { confinedPath } from './url.ts';

const DEFAULT_MAX_MEGABYTES = 100;

/**
 * Answers `_file_recv`: stores one chunk of `cp.push` under `cachedir/minions/ID/files`.
 * `minionId` is the authenticated sender; the load's own `id` is not read.
 */
export function receiveFile(opts: Dict, minionId: string, load: Dict, log?: Logger): boolean {
  try {
    storeChunk(opts, minionId, load);
    return true;
  } catch (error) {
    log?.warning(`Refused a file pushed by ${repr(minionId)}: ${errorMessage(error)}`);
    return false;
  }
}

function storeChunk(opts: Dict, minionId: string, load: Dict): void {
  if (!truthy(opts.get('file_recv'))) throw new Error('file_recv is not enabled');
  if (minionId.includes('/') || confinedPath(minionId) !== minionId) throw new Error('its id is not a plain name');
  const [names, offset, data] = [listAt(load, 'path'), load.get('loc'), load.get('data')];
  const hasData = typeof data === 'string' || data instanceof Uint8Array;
  if (!hasData || typeof offset !== 'number' || offset < 0 || !names?.every((name) => typeof name === 'string')) {
    throw new Error('the request is malformed');
  }
  const chunk = toBytes(data);
  const limit = numberAt(opts, 'file_recv_max_size') ?? DEFAULT_MAX_MEGABYTES;
  if (offset + chunk.length > limit * 1024 * 1024) throw new Error(`it exceeds file_recv_max_size (${limit} MB)`);
  writeAt(prepareCachePath(opts, `minions/${minionId}/files`, names.join('/')), offset, chunk);
}

/** Cuts the file at `offset` and appends, so that a chunk that is sent twice is stored once. */
function writeAt(path: string, offset: number, chunk: Buffer): void {
  const { O_WRONLY, O_APPEND, O_NOFOLLOW, O_CREAT } = constants;
  const fd = openSync(path, O_WRONLY | O_APPEND | O_NOFOLLOW | (offset === 0 ? O_CREAT : 0), 0o600);
  try {
    if (offset > fstatSync(fd).size) throw new Error('an earlier part of it is missing');
    ftruncateSync(fd, offset);
    writeFileSync(fd, chunk);
  } finally {
    closeSync(fd);
  }
}
