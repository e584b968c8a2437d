import { mkdirSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { listDirIfExists, lstatIfExists, statIfExists, unlessMissing, writeFileAtomic } from '@brine/host';
import { param } from '@brine/plugin';
import { compareText, Dict, dictAt, str, textOrBytes, textsAt } from '@brine/values';
import { type AnyRunner, defineRunner, type RunnerContext } from '../context.ts';
import { confined } from './paths.ts';

type RootsOption = 'file_roots' | 'pillar_roots';

const [path, saltenv] = [param.text(), param.text('base')];

function environments({ opts }: RunnerContext, option: RootsOption): Dict {
  return dictAt(opts, option) ?? new Dict();
}

/** Each root's copy of a file, with its text unless it is binary. */
function copiesOf(roots: string[], name: string): [path: string, text: string | undefined][] {
  return roots.flatMap((root) => {
    const full = confined(root, name);
    if (!full || !statIfExists(full)?.isFile()) return [];
    const content = textOrBytes(readFileSync(full));
    return [[full, typeof content === 'string' && !content.includes('\0') ? content : undefined]];
  });
}

/** A link is shown, and never followed. One that leads outside is a file, whatever is there. */
function treeOf(root: string, folder: string): Dict {
  const describe = (full: string): Dict | string => {
    if (lstatIfExists(full)?.isDirectory()) return treeOf(root, full);
    return confined(root, full) && statIfExists(full)?.isDirectory() ? new Dict() : 'f';
  };
  return new Dict(
    listDirIfExists(folder)
      .sort(compareText)
      .map((name) => [name, describe(join(folder, name))]),
  );
}

function reading(option: RootsOption): AnyRunner[] {
  const rootsOf = (context: RunnerContext, name: string): string[] => textsAt(environments(context, option), name);
  const listEnv = (context: RunnerContext, name: string): Dict =>
    new Dict(rootsOf(context, name).map((root) => [root, treeOf(root, root)]));
  return [
    defineRunner({
      name: `${option}.find`,
      doc: `Finds a file in each of an environment's \`${option}\`, and tells whether it is \`txt\` or \`bin\`.`,
      params: { path, saltenv },
      run: (context, args) =>
        copiesOf(rootsOf(context, args.saltenv), args.path).map(
          ([full, text]) => new Dict([[full, text === undefined ? 'bin' : 'txt']]),
        ),
    }),
    defineRunner({
      name: `${option}.read`,
      doc: `Reads a text file from each of an environment's \`${option}\` that has it.`,
      params: { path, saltenv },
      run: (context, args) =>
        copiesOf(rootsOf(context, args.saltenv), args.path).flatMap(([full, text]) =>
          text === undefined ? [] : [new Dict([[full, text]])],
        ),
    }),
    defineRunner({
      name: `${option}.list_env`,
      doc: `Shows the tree of files in each of an environment's \`${option}\`.`,
      params: { saltenv },
      run: (context, args) => listEnv(context, args.saltenv),
    }),
    defineRunner({
      name: `${option}.list_roots`,
      doc: `As \`${option}.list_env\`, for every environment.`,
      params: {},
      run: (context) =>
        new Dict(
          environments(context, option)
            .keys()
            .map((name) => [name, [listEnv(context, str(name))]]),
        ),
    }),
  ];
}

function writing(option: RootsOption): AnyRunner {
  return defineRunner({
    name: `${option}.write`,
    doc: `Writes a file into one of an environment's \`${option}\`: the first, unless \`index\` says otherwise.`,
    params: { data: param.text(), path, saltenv, index: param.integer(0) },
    run(context, args) {
      const all = environments(context, option);
      if (!all.has(args.saltenv)) return `Named environment ${args.saltenv} is not present`;
      const root = textsAt(all, args.saltenv).at(args.index);
      if (!root) return `Specified index ${args.index} in environment ${args.saltenv} is not present`;
      if (isAbsolute(args.path))
        return `The path passed in ${args.path} is not relative to the environment ${args.saltenv}`;
      const full = confined(root, args.path);
      if (!full || full === confined(root, '.'))
        return option === 'file_roots' ? `Invalid path: ${args.path}` : 'Invalid path';
      mkdirSync(dirname(full), { recursive: true });
      writeFileAtomic(unlessMissing(() => realpathSync(full)) ?? full, args.data);
      return `Wrote data to file ${full}`;
    },
  });
}

export const rootsFunctions = (['file_roots', 'pillar_roots'] as const).flatMap((option) => [
  ...reading(option),
  writing(option),
]);
