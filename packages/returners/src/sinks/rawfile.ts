import { closeSync, fstatSync, fsyncSync, openSync, readSync, writeFileSync } from 'node:fs';
import type { Dict } from '@brine/values';
import { type Sink, textOf, toJson, wholeOf } from './sink.ts';

/** One line of JSON for each item. The file is opened for each batch, so it can be rotated at any time. */
export function openRawfile(settings: Dict): Sink {
  const fd = openSync(textOf(settings, 'filename'), 'a+', 0o640);
  return {
    takesBatches: true,
    async write(items) {
      const lines = items.map((item) => `${toJson(wholeOf(item))}\n`).join('');
      writeFileSync(fd, endsMidLine(fd) ? `\n${lines}` : lines);
      if (fstatSync(fd).isFile()) fsyncSync(fd);
    },
    close: () => closeSync(fd),
  };
}

/** A full disk or a crash may have cut the last line short, and it must not spoil the next. */
function endsMidLine(fd: number): boolean {
  const [{ size }, last] = [fstatSync(fd), Buffer.alloc(1)];
  return size > 0 && readSync(fd, last, 0, 1, size - 1) === 1 && last[0] !== 0x0a;
}
