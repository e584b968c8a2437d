import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';

/** Where a piece starts, after the table of contents; the length of its source; and that of V8's compiled form. */
export type Piece = readonly [start: number, sourceLength: number, cacheLength: number];

export interface Contents {
  /** The piece that each command starts with. */
  readonly entries: Readonly<Record<string, number>>;
  readonly pieces: readonly Piece[];
}

/** Runs a piece, the first time, and gives its exports. */
export type Loader = (index: number) => object;

/** Makes code into the function that the launcher calls. */
export function asPiece(code: string): string {
  // esbuild leaves these in regular expressions. One of them would double the memory of the whole text.
  const ascii = code.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return `(function (require, __load, __filename, __dirname) {${ascii}\n})`;
}

/** The length of the table of contents in four bytes, that table in JSON, and the pieces. `launcher.ts` reads it. */
export function packPieces(name: string, sources: readonly string[], entries: Contents['entries']): Buffer {
  const pieces: Piece[] = [];
  let start = 0;
  const bodies = sources.flatMap((source, index) => {
    const cache = compile(source, `${name}/${index}`);
    pieces.push([start, source.length, cache.length]);
    start += source.length + cache.length;
    return [Buffer.from(source, 'latin1'), cache];
  });
  const contents = Buffer.from(JSON.stringify({ entries, pieces } satisfies Contents));
  const length = Buffer.alloc(4);
  length.writeUInt32BE(contents.length);
  return Buffer.concat([length, contents, ...bodies]);
}

/** Compiles every function now. The flag is put back first, since a cache is good only under the same flags. */
function compile(source: string, filename: string): Buffer {
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename });
  setFlagsFromString('--lazy');
  return script.createCachedData();
}
