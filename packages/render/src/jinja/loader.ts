import { posix } from 'node:path';
import { readTextOrBytes, statIfExists } from '@brine/host';
import type { Loader } from '@brine/jinja';
import { textAt } from '@brine/values';
import { overseerOf } from '../overseer.ts';
import { decodeSource, withoutBom } from '../source.ts';
import type { RenderTask } from '../stage.ts';

/**
 * Finds templates in the environment's files, or by an absolute path on this host. As in Salt, each load points
 * `tpldir` and its kin at the loaded file, and `./` and `../` start from wherever `tpldir` last pointed.
 */
export function createLoader({ context, templates, request, makesData }: RenderTask): Loader {
  const locate = (path: string): string | undefined => {
    if (posix.isAbsolute(path)) return statIfExists(path)?.isFile() ? path : undefined;
    return path.split('/')[0] === '..' ? undefined : templates.fetch(path, request.saltenv || 'base');
  };
  return {
    load(name, globals) {
      const relative = /^\.\.?(?:\/|$)/.test(name);
      const base = relative ? (textAt(globals, 'tpldir') ?? posix.dirname(request.path ?? '.')) : '';
      const folder = relative ? base : name.slice(0, name.lastIndexOf('/') + 1).replace(/(?<=.)\/+$/, '');
      globals.set('tplfile', name);
      globals.set('tpldir', folder || '.');
      globals.set('tpldot', folder.replaceAll('/', '.'));

      const file = posix.join(base, name);
      if (posix.isAbsolute(file)) overseerOf(context)?.importing(file, undefined);
      const localPath = locate(file);
      if (localPath === undefined) return undefined;
      overseerOf(context)?.importing(file, localPath);
      const source = decodeSource(
        (!posix.isAbsolute(file) && templates.read?.(localPath)) || readTextOrBytes(localPath),
        file,
      );
      return { source: makesData ? withoutBom(source) : source, file };
    },
  };
}
