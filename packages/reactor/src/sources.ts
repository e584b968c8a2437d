import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseSaltUrl } from '@brine/fileserver';
import { expandGlob } from '@brine/host';
import type { FileClient, RenderRequest } from '@brine/plugin';
import { compileGlob, hasGlob } from '@brine/values';

export type Source = RenderRequest & { readonly path: string };

/** Reads the files that a rule names: a `salt://` URL or a path, either of which may be a glob. */
export function readSources(reference: string, files: FileClient): Source[] {
  const url = parseSaltUrl(reference);
  const saltenv = url?.saltenv ?? 'base';
  const read = (path: string, localPath: string | undefined): Source[] =>
    localPath === undefined ? [] : [{ path, localPath, saltenv, source: readFileSync(localPath) }];
  if (!url) return expandGlob(resolve(reference), compileGlob).flatMap((path) => read(path, path));
  const paths = hasGlob(url.path) ? files.listFiles(saltenv).filter(matchingSteps(url.path)).sort() : [url.path];
  return paths.flatMap((path) => read(path, files.fetch(path, saltenv)));
}

/** As on disk, a wildcard stays within one folder. */
function matchingSteps(pattern: string): (path: string) => boolean {
  const [matches, depth] = [compileGlob(pattern), pattern.split('/').length];
  return (path) => path.split('/').length === depth && matches(path);
}
