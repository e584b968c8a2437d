// Writes the declarations of `brine-salt/plugin` and `brine-salt/client` to dist/types.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { PUBLIC_ENTRIES } from './public-entries.ts';

const root = join(__dirname, '..');
const target = join(root, 'dist/types');
const emitted = mkdtempSync(join(tmpdir(), 'declarations-'));

/** Copies a file and those that it imports. The private packages are not installed, so their names become paths. */
function copy(file: string, done: Set<string>): void {
  if (done.has(file)) return;
  done.add(file);
  const name = file.replace(/\.ts$/, '.d.ts');
  const text = readFileSync(join(emitted, 'packages', name), 'utf8').replace(
    /(?<=(?:from |import\()['"])(?:@brine\/(\w+)|\.[^'"]*)/g,
    (specifier, workspace) => {
      const imported = workspace ? `${workspace}/src/index.ts` : join(dirname(file), specifier);
      copy(imported, done);
      return `./${relative(dirname(file), imported).replace(/\.ts$/, '.js')}`;
    },
  );
  mkdirSync(dirname(join(target, name)), { recursive: true });
  writeFileSync(join(target, name), text);
}

try {
  const options = ['--noEmit', 'false', '--declaration', '--emitDeclarationOnly', '--noCheck', '--rootDir', '.'];
  // A file whose declarations cannot be written matters only if `copy` comes to need it, and then that fails.
  spawnSync('node_modules/.bin/tsc', [...options, '--outDir', emitted], { cwd: root });
  rmSync(target, { recursive: true, force: true });
  const done = new Set<string>();
  for (const file of Object.values(PUBLIC_ENTRIES)) copy(file, done);
} finally {
  rmSync(emitted, { recursive: true });
}
