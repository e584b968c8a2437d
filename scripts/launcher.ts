import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Script } from 'node:vm';

// Built as each `dist/NAME.cjs`. It runs `dist/code/NAME.cjs` with V8's compiled form of it, which saves a third of a
// command's time. V8 rejects a cache from another release of Node, and then compiles as usual.

const folder = join(__dirname, 'code');
const filename = join(folder, basename(__filename));
const source = readFileSync(filename, 'utf8');
const cache = readFileSync(`${filename}.cache`);
// V8 compares only the source's length. Both files start with the same line, a digest, if they belong together.
const stamp = source.slice(0, source.indexOf('\n') + 1);
const cachedData = cache.toString('latin1', 0, stamp.length) === stamp ? cache.subarray(stamp.length) : undefined;

new Script(source, { filename, cachedData }).runInThisContext()(require, filename, folder);
