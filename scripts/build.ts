import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type BuildOptions, build, buildSync, type Metafile, type OutputFile } from 'esbuild';
import { deferredPackages } from './build/deferred-packages.ts';
import { deferredSubjects } from './build/deferred-subjects.ts';
import { linkable } from './build/link.ts';
import { asPiece, packPieces } from './build/pack.ts';
import { thirdPartyNotices } from './notices.ts';
import { PUBLIC_ENTRIES } from './public-entries.ts';

const root = join(__dirname, '..');
const entries = join(root, 'packages/cli/src/entries');
const dist = join(root, 'dist');
const entryPath = (name: string): string => join(entries, `${name}.ts`);

const FOR_NODE = {
  absWorkingDir: root,
  outdir: dist,
  bundle: true,
  platform: 'node',
  target: 'node20',
  external: ['koffi', 'libsql'],
  minifySyntax: true,
  minifyWhitespace: true,
  legalComments: 'none',
  logLevel: 'warning',
  write: false,
  metafile: true,
} satisfies BuildOptions;

/** These hold the whole library, and use little of it in one run. They share a pack, which is split at each `import()`. */
const WITH_LIBRARY = /^(complete|salt-call|spawned-call|(job|pillar|runner|reactor|extension|returner)-worker)$/;

// Otherwise a lazy import would start Node's slower module loader.
const WHOLE = { format: 'cjs', supported: { 'dynamic-import': false }, lineLimit: 200 } as const;

function inputsOf({ outputs }: Metafile): string[] {
  return Object.values(outputs).flatMap(({ inputs }) => Object.keys(inputs));
}

function bundleAlone(source: string, define: Record<string, string> = {}): Uint8Array {
  return (buildSync({ ...FOR_NODE, ...WHOLE, entryPoints: [source], define }).outputFiles[0] as OutputFile).contents;
}

/** `entries` gives the piece that each command starts with. */
function writePack(pack: string, sources: readonly string[], entries: [name: string, piece: number][]): void {
  replace(join(dist, 'code', `${pack}.pack`), packPieces(pack, sources, Object.fromEntries(entries)));
  const launcher = bundleAlone(join(__dirname, 'build/launcher.ts'), { PACK_NAME: JSON.stringify(pack) });
  for (const [name] of entries) replace(join(dist, `${name}.cjs`), launcher);
}

/** One pack each, so that each holds only what it uses. Gives the files that went into them. */
async function bundleEach(names: string[]): Promise<string[]> {
  const { outputFiles, metafile } = await build({ ...FOR_NODE, ...WHOLE, entryPoints: names.map(entryPath) });
  for (const { path, text } of outputFiles) {
    const name = basename(path, '.js');
    writePack(name, [asPiece(text)], [[name, 0]]);
  }
  return inputsOf(metafile);
}

async function bundleTogether(pack: string, names: string[]): Promise<string[]> {
  const { outputFiles, metafile } = await build({
    ...FOR_NODE,
    entryPoints: names.map(entryPath),
    format: 'esm',
    splitting: true,
    plugins: [deferredSubjects(join(root, 'packages/library/src')), deferredPackages(root, FOR_NODE.external)],
  });
  const files = outputFiles.map(({ path }) => basename(path));
  const sources = outputFiles.map(({ text }, index) => {
    const { imports } = metafile.outputs[`dist/${files[index]}`] as Metafile['outputs'][string];
    const places = imports.map(({ path, external }): [string, number | undefined] =>
      external ? [path, undefined] : [`./${basename(path)}`, files.indexOf(basename(path))],
    );
    return asPiece(linkable(text, new Map(places)));
  });
  writePack(
    pack,
    sources,
    names.map((name) => [name, files.indexOf(`${name}.js`)]),
  );
  return inputsOf(metafile);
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

async function main(): Promise<void> {
  const names = readdirSync(entries).map((file) => basename(file, '.ts'));
  const inputs = await Promise.all([
    bundleTogether(
      'library',
      names.filter((name) => WITH_LIBRARY.test(name)),
    ),
    bundleEach(names.filter((name) => !WITH_LIBRARY.test(name))),
  ]);
  replace(join(dist, 'NOTICES.txt'), thirdPartyNotices(root, [...inputs.flat(), ...bundleConsole()]));

  for (const [name, source] of Object.entries(PUBLIC_ENTRIES)) {
    replace(join(dist, 'lib', `${name}.cjs`), bundleAlone(join(root, 'packages', source)));
  }
  // Apart, so that only the members of a cluster load it.
  replace(join(dist, 'postgres-driver.cjs'), bundleAlone(join(root, 'packages/store/src/postgres/driver.ts')));
  replace(join(dist, 'pam_check.py'), readFileSync(join(root, 'packages/master/src/access/pam_check.py')));
  for (const file of readdirSync(join(root, 'completions'))) {
    replace(join(dist, 'completions', file), readFileSync(join(root, 'completions', file)));
  }
  const python = join(root, 'packages/python/py');
  for (const file of readdirSync(python, { recursive: true, encoding: 'utf8' })) {
    if (file.endsWith('.py')) replace(join(dist, 'python', file), readFileSync(join(python, file)));
  }
}

void main();
