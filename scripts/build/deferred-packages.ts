import { isBuiltin } from 'node:module';
import type { Plugin } from 'esbuild';
import { IMPORT_NOW } from './link.ts';

/** Gives each package that our own code loads by `require()` a piece of its own. */
export function deferredPackages(root: string, external: readonly string[]): Plugin {
  return {
    name: 'deferred-packages',
    setup(build) {
      build.onResolve({ filter: /^deferred:/ }, ({ path }) => ({ path, namespace: 'piece' }));
      build.onResolve({ filter: /^(@[^b]|[a-z][^:]*$)/ }, ({ path, kind, importer }) => {
        const isOurs = importer.startsWith(`${root}/packages/`);
        const defers = kind === 'require-call' && isOurs && !isBuiltin(path) && !external.includes(path);
        return defers ? { path, namespace: 'stub' } : undefined;
      });
      build.onLoad({ filter: /./, namespace: 'stub' }, ({ path }) => ({
        contents: `module.exports = ${IMPORT_NOW}(import('deferred:${path}')).whole;`,
      }));
      build.onLoad({ filter: /./, namespace: 'piece' }, ({ path }) => ({
        contents: `export const whole = require('${path.replace('deferred:', '')}');`,
        resolveDir: root,
      }));
    },
  };
}
