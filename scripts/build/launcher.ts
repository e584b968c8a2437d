import { openSync, readSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Script } from 'node:vm';
import type { Contents, Loader, Piece } from './pack.ts';

// Built as each `dist/NAME.cjs`. It runs a pack in `dist/code`, whose pieces it reads when they are first needed. The
// file stays open, so a process keeps its own release through an upgrade, and through a change of user.

declare const PACK_NAME: string;

const folder = join(__dirname, 'code');
const path = join(folder, `${PACK_NAME}.pack`);
const pack = openSync(path, 'r');

function read(start: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafeSlow(length);
  if (readSync(pack, bytes, 0, length, start) < length) throw new Error(`${path} is cut short`);
  return bytes;
}

const contentsLength = read(0, 4).readUInt32BE();
const contents: Contents = JSON.parse(read(4, contentsLength).toString());
const loaded = new Map<number, object>();

/** `salt` seldom uses these, and loading them would be a twentieth of its time. */
function requireForSalt(id: string): unknown {
  if (!['node:crypto', 'node:child_process'].includes(id)) return require(id);
  return Object.create(new Proxy({}, { get: (_, key) => require(id)[key] }));
}

const load: Loader = (index) => {
  const known = loaded.get(index);
  if (known) return known;
  const [start, sourceLength, cacheLength] = contents.pieces[index] as Piece;
  const bytes = read(4 + contentsLength + start, sourceLength + cacheLength);
  // V8 rejects a cache from another release of Node, and then compiles as usual.
  const script = new Script(bytes.toString('latin1', 0, sourceLength), { cachedData: bytes.subarray(sourceLength) });
  const exports: object = script.runInThisContext()(
    PACK_NAME === 'salt' ? requireForSalt : require,
    load,
    __filename,
    folder,
  );
  loaded.set(index, exports);
  return exports;
};

load(contents.entries[basename(__filename, '.cjs')] as number);
