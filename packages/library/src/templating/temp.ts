import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { resolve } from 'node:path';
import { defineFunction, param } from '@brine/plugin';

function temporary(kind: string, what: string, create: (path: string) => void) {
  return defineFunction({
    name: `temp.${kind}`,
    doc: `Creates ${what} with a random name, which only its owner can use, and returns its path. Nothing removes it.`,
    params: { suffix: param.text(''), prefix: param.text('tmp'), parent: param.text(null) },
    run(_, { suffix, prefix, parent }) {
      const path = resolve(parent ?? tmpdir(), prefix + randomBytes(8).toString('hex') + suffix);
      create(path);
      return path;
    },
  });
}

export const tempFunctions = [
  temporary('dir', 'a folder', (path) => mkdirSync(path, 0o700)),
  temporary('file', 'an empty file', (path) => writeFileSync(path, '', { flag: 'wx', mode: 0o600 })),
];
