// Reading what is added to a file, through rotation and truncation. The place reached is kept in a beacon's memory.
import { type BigIntStats, closeSync, fstatSync, lstatSync, openSync, readSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { errorCode, listDirIfExists, unlessMissing } from '@brine/host';
import { type Dict, numberAt } from '@brine/values';

const CHUNK_BYTES = 1024 * 1024;
/** A poll stops at the chunk in which it has found so many. The next one goes on from there. */
const ENOUGH_EVENTS = 5000;

export interface Format {
  /** How many of these bytes make up whole lines or records. */
  wholeLength(bytes: Buffer): number;
  eventsIn(bytes: Buffer): Dict[];
}

const identityOf = ({ dev, ino }: BigIntStats): string => `${dev}:${ino}`;

export function isUnchanged(path: string, memory: Dict): Promise<boolean> {
  return stat(path, { bigint: true }).then(
    (now) => identityOf(now) === memory.get('file') && Number(now.size) === memory.get('seen'),
    (error) => errorCode(error) === 'ENOENT' && memory.size > 0,
  );
}

/** The first call only finds the end. A file that is missing is waited for, and then read from its start. */
export function follow(path: string, memory: Dict, format: Format, warn: (message: string) => void): Dict[] {
  const events: Dict[] = [];
  const isFirst = memory.size === 0;
  const isPresent = withFile(path, (fd, stats) => {
    const [file, size] = [identityOf(stats), Number(stats.size)];
    if (isFirst) return memory.set('file', file).set('offset', size).set('seen', size);
    if (file !== memory.get('file')) {
      const rotated = findRotated(path, memory);
      if (
        rotated &&
        withFile(rotated, (old, { size }) => readOn(old, Number(size), memory, format, events)) === false
      ) {
        return true;
      }
      memory.set('file', file).set('offset', 0);
    }
    readOn(fd, size, memory, format, events);
    return true;
  });
  if (!isPresent && isFirst) {
    warn(`${path} does not exist yet`);
    memory.set('file', null);
  }
  return events;
}

function withFile<T>(path: string, use: (fd: number, stats: BigIntStats) => T): T | undefined {
  const fd = unlessMissing(() => openSync(path, 'r'));
  if (fd === undefined) return undefined;
  try {
    return use(fd, fstatSync(fd, { bigint: true }));
  } finally {
    closeSync(fd);
  }
}

/** Where the file that was being read is now, if it is still in its folder. */
function findRotated(path: string, memory: Dict): string | undefined {
  return listDirIfExists(dirname(path))
    .map((name) => join(dirname(path), name))
    .find((other) => {
      const stats = lstatSync(other, { bigint: true, throwIfNoEntry: false });
      return stats?.isFile() && identityOf(stats) === memory.get('file');
    });
}

/** Tells whether it has reached the end. */
function readOn(fd: number, size: number, memory: Dict, format: Format, events: Dict[]): boolean {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  let offset = numberAt(memory, 'offset') ?? 0;
  if (size < offset) offset = 0;
  while (offset < size && events.length < ENOUGH_EVENTS) {
    const bytes = buffer.subarray(0, readSync(fd, buffer, 0, Math.min(CHUNK_BYTES, size - offset), offset));
    // A line that fills the buffer is cut there.
    const length = format.wholeLength(bytes) || (bytes.length === CHUNK_BYTES ? CHUNK_BYTES : 0);
    if (length === 0) break;
    for (const event of format.eventsIn(bytes.subarray(0, length))) events.push(event);
    offset += length;
  }
  const isDone = events.length < ENOUGH_EVENTS || offset >= size;
  memory.set('offset', offset).set('seen', isDone ? size : null);
  return isDone;
}
