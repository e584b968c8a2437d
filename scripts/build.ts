import { mkdirSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';

const root = join(__dirname, '..');
const entries = join(root, 'packages/cli/src/entries');
const dist = join(root, 'dist');

// One bundle per command, so that each loads only what it uses. CommonJS starts faster than modules on Node 20.
const { outputFiles } = buildSync({
  absWorkingDir: root,
  entryPoints: readdirSync(entries).map((name) => join(entries, name)),
  outdir: dist,
  outExtension: { '.js': '.cjs' },
  bundle: true,
  platform: 'node',
  format: 'cjs',
  target: 'node20',
  external: ['libsql'],
  // Otherwise a lazy import would start Node's slower module loader.
  supported: { 'dynamic-import': false },
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 200,
  legalComments: 'eof',
  logLevel: 'warning',
  write: false,
});

mkdirSync(dist, { recursive: true });
for (const file of outputFiles) {
  // A daemon may be starting a worker from this folder.
  const temporary = `${file.path}.${process.pid}`;
  writeFileSync(temporary, file.contents);
  renameSync(temporary, file.path);
}
