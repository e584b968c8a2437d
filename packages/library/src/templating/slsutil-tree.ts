import { posix } from 'node:path';
import { CommandError, type Context, defineFunction, InvocationError, param } from '@brine/plugin';
import { joinPath } from '@brine/render';
import { str } from '@brine/values';

type Listing = 'listFiles' | 'listDirs';

/** Formulas ask about many paths, so each listing becomes a set once for each job and file client. */
const listings = (): WeakMap<Context['files'], Map<string, ReadonlySet<string>>> => new WeakMap();

function isListed(context: Context, kinds: readonly Listing[], path: string, saltenv: string): boolean {
  const known = context.scratch(listings).get(context.files) ?? new Map<string, ReadonlySet<string>>();
  context.scratch(listings).set(context.files, known);
  return kinds.some((kind) => {
    const paths = known.get(`${kind}:${saltenv}`) ?? new Set(context.files[kind](saltenv));
    known.set(`${kind}:${saltenv}`, paths);
    return paths.has(path);
  });
}

const ANY_KIND = ['listFiles', 'listDirs'] as const;

function existenceTest(name: string, what: string, kinds: readonly Listing[]) {
  return defineFunction({
    name: `slsutil.${name}`,
    doc: `Tells whether the state tree has ${what} at this path.`,
    params: { path: param.text(), saltenv: param.text('base') },
    run: (context, { path, saltenv }) => isListed(context, kinds, path, saltenv),
  });
}

const findup = defineFunction({
  name: 'slsutil.findup',
  doc: 'Finds the nearest of some names in a folder of the state tree, or in the folders above it.',
  params: { startpath: param.value(), filenames: param.texts(), saltenv: param.text('base') },
  run(context, { startpath, filenames, saltenv }) {
    const exists = (path: string): boolean => isListed(context, ANY_KIND, path, saltenv);
    let folder = joinPath([str(startpath ?? '')]);
    if (folder !== '.' && !exists(folder))
      throw new InvocationError(`Starting path not found in the state tree: ${folder}`);
    for (; ; folder = posix.dirname(folder)) {
      const found = filenames.map((name) => joinPath([folder, name])).find(exists);
      if (found !== undefined) return found;
      if (folder === '.') throw new CommandError('File pattern(s) not found in path ancestry');
    }
  },
});

export const treeFunctions = [
  existenceTest('file_exists', 'a file', ['listFiles']),
  existenceTest('dir_exists', 'a folder', ['listDirs']),
  existenceTest('path_exists', 'a file or a folder', ANY_KIND),
  findup,
];
