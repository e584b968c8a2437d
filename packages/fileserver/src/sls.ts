import type { FileClient } from '@brine/plugin';
import { compareText } from '@brine/values';

export interface SlsFile {
  /** Within the environment, such as `web/init.sls`. */
  readonly path: string;
  /** On this host. */
  readonly localPath: string;
}

/** Finds `a.b` as `a/b.sls`, or else as `a/b/init.sls`. */
export function findSls(files: FileClient, sls: string, saltenv: string): SlsFile | undefined {
  const stem = sls.replaceAll('.', '/').replace(/^\/+/, '');
  for (const path of [`${stem}.sls`, `${stem}/init.sls`]) {
    const localPath = files.fetch(path, saltenv);
    if (localPath !== undefined) return { path, localPath };
  }
  return undefined;
}

/** The dotted name of every SLS in an environment, sorted. */
export function listSls(files: FileClient, saltenv: string): string[] {
  const paths = files.listFiles(saltenv).filter((path) => path.endsWith('.sls'));
  const names = paths.map((path) => path.replace(/(\/init)?\.sls$/, '').replaceAll('/', '.'));
  return [...new Set(names)].sort(compareText);
}
