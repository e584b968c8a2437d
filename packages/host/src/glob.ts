import { join } from 'node:path';
import { listDirIfExists, lstatIfExists } from './files.ts';

/**
 * Python's `glob.glob` for an absolute pattern, sorted. Wildcards pass over hidden names.
 * `compile` is `compileGlob` from the value model, which this package cannot import.
 */
export function expandGlob(pattern: string, compile: (step: string) => (name: string) => boolean): string[] {
  let paths = ['/'];
  for (const step of pattern.split('/').filter(Boolean)) {
    const matches = compile(step);
    const namesIn = (folder: string): string[] =>
      /[*?[]/.test(step)
        ? listDirIfExists(folder).filter((name) => matches(name) && (step.startsWith('.') || !name.startsWith('.')))
        : [step];
    paths = paths.flatMap((folder) => namesIn(folder).map((name) => join(folder, name)));
  }
  return paths.filter((path) => lstatIfExists(path)).sort();
}
