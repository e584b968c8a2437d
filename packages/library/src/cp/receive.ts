import { appendFileSync, chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { MAX_OUTPUT_BYTES } from '@brine/host';
import { defineFunction, param } from '@brine/plugin';
import { Dict, str, toBytes, type Value } from '@brine/values';
import { causeOf } from '../file/errors.ts';
import { isDirectory, isFile } from '../file/paths.ts';

function bytesOf(data: Value): Buffer {
  return toBytes(data instanceof Uint8Array ? data : str(data));
}

export const recv = defineFunction({
  name: 'cp.recv',
  doc: 'Writes the files that `salt-cp` sends, given as contents by path, to a file or into a folder. Gives whether each was written.',
  params: { files: param.dict(), dest: param.text() },
  run(context, { files, dest }) {
    const written = new Dict();
    for (const [source, data] of files) {
      const name = basename(str(source));
      const target = isDirectory(dest) ? join(dest, name) : dest;
      const hasPlace =
        !dest.endsWith('/') && (name === basename(dest) || (dest.includes('/') && isDirectory(dirname(dest))));
      if (!isDirectory(dest) && !hasPlace) return 'Destination unavailable';
      try {
        writeFileSync(target, bytesOf(data));
        written.set(target, true);
      } catch (error) {
        context.log.error(`cp.recv: ${causeOf(error)}`);
        written.set(target, false);
      }
    }
    return written;
  },
});

export const recvChunked = defineFunction({
  name: 'cp.recv_chunked',
  doc: 'Writes or appends one base64 chunk that `salt-cp --chunked` sends; a chunk of None makes a folder. Gives True, or the reason for failure.',
  params: {
    dest: param.text(),
    chunk: param.value(),
    append: param.flag(false),
    compressed: param.flag(true),
    mode: param.integer(null),
  },
  run(context, { dest, chunk, append, compressed, mode }) {
    try {
      if (chunk === null) return makeFolder(dest);
      const packed = Buffer.from(bytesOf(chunk).toString('latin1'), 'base64');
      // Unpacking comes first, so that a damaged chunk leaves the file as it was.
      const data = compressed && packed.length > 0 ? gunzipSync(packed, { maxOutputLength: MAX_OUTPUT_BYTES }) : packed;
      mkdirSync(dirname(dest), { recursive: true });
      if (append) appendFileSync(dest, data);
      else writeFileSync(dest, data, { mode: mode === null ? 0o666 : 0o600 });
      if (!append && mode !== null) chmodSync(dest, mode & 0o7777);
      return true;
    } catch (error) {
      context.job.retcode = 1;
      return causeOf(error);
    }
  },
});

function makeFolder(path: string): true | string {
  if (isFile(path)) return 'Path exists and is a file';
  mkdirSync(path, { recursive: true });
  return true;
}
