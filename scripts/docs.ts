// Writes docs/reference from the declarations. With --check, only tells whether the pages are current.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { listDirIfExists, readTextIfExists } from '@brine/host';
import { declaredModules } from './docs/catalog.ts';
import { coveragePage } from './docs/coverage.ts';
import { indexPage, modulePage } from './docs/pages.ts';

const FOLDER = fileURLToPath(new URL('../docs/reference', import.meta.url));

function wantedPages(): Map<string, string> {
  const modules = declaredModules();
  const names = [...new Set(modules.map(({ name }) => name))].sort();
  const byName = new Map(names.map((name) => [name, modules.filter((module) => module.name === name)]));
  return new Map([
    ...[...byName].map(([name, each]): [string, string] => [`${name}.md`, modulePage(name, each)]),
    ['README.md', indexPage(byName)],
    ['coverage.md', coveragePage(modules)],
  ]);
}

const { values } = parseArgs({ options: { check: { type: 'boolean' } } });
const pages = wantedPages();
const files = new Set([...pages.keys(), ...listDirIfExists(FOLDER)]);
const stale = [...files].filter((file) => readTextIfExists(join(FOLDER, file)) !== pages.get(file));

if (!values.check) {
  mkdirSync(FOLDER, { recursive: true });
  for (const file of stale) {
    const text = pages.get(file);
    if (text === undefined) rmSync(join(FOLDER, file));
    else writeFileSync(join(FOLDER, file), text);
  }
  console.log(`docs/reference: ${pages.size} pages, ${stale.length} changed`);
} else if (stale.length > 0) {
  console.error(`Run \`npm run docs\`. These pages of docs/reference are stale: ${stale.join(', ')}`);
  process.exitCode = 1;
}
