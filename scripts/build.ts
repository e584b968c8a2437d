import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { buildSync, type OutputFile } from 'esbuild';
import { thirdPartyNotices } from './notices.ts';
import { PUBLIC_ENTRIES } from './public-entries.ts';

const root = join(__dirname, '..');
const entries = join(root, 'packages/cli/src/entries');
const dist = join(root, 'dist');

/** CommonJS starts faster than modules on Node 20. */
function bundle(entryPoints: string[]): { outputs: OutputFile[]; inputs: string[] } {
  const { outputFiles, metafile } = buildSync({
    absWorkingDir: root,
    entryPoints,
    outdir: dist,
    outExtension: { '.js': '.cjs' },
    bundle: true,
    platform: 'node',
    format: 'cjs',
    target: 'node20',
    external: ['koffi', 'libsql'],
    // Otherwise a lazy import would start Node's slower module loader.
    supported: { 'dynamic-import': false },
    minifySyntax: true,
    minifyWhitespace: true,
    lineLimit: 200,
    legalComments: 'none',
    logLevel: 'warning',
    write: false,
    metafile: true,
  });
  return { outputs: outputFiles, inputs: Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs)) };
}

/** Writes the console's page, script and styles. Gives the files that went into them. */
function bundleConsole(): string[] {
  const { outputFiles, metafile } = buildSync({
    absWorkingDir: root,
    entryPoints: ['main.tsx', 'index.html', 'icon.svg'].map((name) => join(root, 'packages/api/console', name)),
    outdir: join(dist, 'console'),
    loader: { '.html': 'copy', '.svg': 'copy' },
    bundle: true,
    format: 'esm',
    target: 'es2023',
    minify: true,
    logLevel: 'warning',
    write: false,
    metafile: true,
  });
  for (const { path, contents } of outputFiles) replace(path, contents);
  return Object.keys(metafile.inputs);
}

/** A daemon may be starting a worker from this folder. */
function replace(path: string, content: string | Uint8Array): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, content);
  renameSync(`${path}.${process.pid}`, path);
}

/** Compiles every function now. The flag is put back first, since a cache is good only under the same flags. */
function compile(source: string): Buffer {
  setFlagsFromString('--no-lazy');
  const script = new Script(source);
  setFlagsFromString('--lazy');
  return script.createCachedData();
}

replace(join(dist, 'pam_check.py'), readFileSync(join(root, 'packages/master/src/access/pam_check.py')));

const [launcher] = bundle([join(__dirname, 'launcher.ts')]).outputs as [OutputFile];

// One bundle per command, so that each loads only what it uses.
const { outputs, inputs } = bundle(readdirSync(entries).map((name) => join(entries, name)));
replace(join(dist, 'NOTICES.txt'), thirdPartyNotices(root, [...inputs, ...bundleConsole()]));
for (const { path, text } of outputs) {
  const stamp = `// ${createHash('sha256').update(text).digest('hex')}\n`;
  const source = `${stamp}(function (require, __filename, __dirname) {${text}\n})`;
  const code = join(dist, 'code', basename(path));
  replace(`${code}.cache`, Buffer.concat([Buffer.from(stamp), compile(source)]));
  replace(code, source);
  replace(path, launcher.contents);
}

for (const [name, source] of Object.entries(PUBLIC_ENTRIES)) {
  const [library] = bundle([join(root, 'packages', source)]).outputs as [OutputFile];
  replace(join(dist, 'lib', `${name}.cjs`), library.contents);
}

// Apart, so that only the members of a cluster load it.
const [driver] = bundle([join(root, 'packages/store/src/postgres/driver.ts')]).outputs as [OutputFile];
replace(join(dist, 'postgres-driver.cjs'), driver.contents);

const python = join(root, 'packages/python/py');
for (const file of readdirSync(python, { recursive: true, encoding: 'utf8' })) {
  if (file.endsWith('.py')) replace(join(dist, 'python', file), readFileSync(join(python, file)));
}
