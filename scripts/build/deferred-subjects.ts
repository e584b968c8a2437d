import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { subjects } from '@brine/library';
import type { Declaration } from '@brine/plugin';
import type { Plugin } from 'esbuild';
import { IMPORT_NOW } from './link.ts';

/** Replaces the library's `listing.ts` with one that holds only names, and loads a subject when one of them is used. */
export function deferredSubjects(library: string): Plugin {
  const namesOf = (all: readonly Declaration[] = []): string =>
    JSON.stringify(all.flatMap(({ name, aliases = [] }) => [name, ...aliases]).join(' '));
  const homes = new Map<unknown, { folder: string; name: string }>();
  for (const entry of readdirSync(library, { withFileTypes: true })) {
    if (!entry.isDirectory() || !readdirSync(join(library, entry.name)).includes('index.ts')) continue;
    for (const [name, value] of Object.entries(require(join(library, entry.name, 'index.ts')))) {
      homes.set(value, { folder: entry.name, name });
    }
  }
  const lines = subjects.map((subject) => {
    const home = homes.get(subject);
    if (!home) throw new Error(`The subject of ${subject.functions[0]?.name} is not exported by a folder's index.ts`);
    const load = `() => ${IMPORT_NOW}(import('./${home.folder}/index.ts')).${home.name}`;
    return `deferSubject(${load}, ${namesOf(subject.functions)}, ${namesOf(subject.states)}),`;
  });
  const contents = `import { deferSubject } from './subject.ts';\nexport const listedSubjects = [${lines.join('\n')}];`;
  return {
    name: 'deferred-subjects',
    setup: (build) => build.onLoad({ filter: /\/library\/src\/listing\.ts$/ }, () => ({ contents })),
  };
}
