import { join } from 'node:path';
import { listDirIfExists, lstatIfExists } from '@brine/host';
import { compareText, compileGlob, hasGlob } from '@brine/values';

/** Python's `sorted(glob.glob(pattern))` for an absolute pattern. Wildcards pass over hidden names. */
export function expandGlob(pattern: string): string[] {
  let paths = ['/'];
  for (const step of pattern.split('/').filter(Boolean)) {
    const matches = compileGlob(step);
    const namesIn = (folder: string): string[] =>
      hasGlob(step)
        ? listDirIfExists(folder).filter((name) => matches(name) && (step.startsWith('.') || !name.startsWith('.')))
        : [step];
    paths = paths.flatMap((folder) => namesIn(folder).map((name) => join(folder, name)));
  }
  return paths.filter((path) => lstatIfExists(path)).sort(compareText);
}
