import {
  type AnyFunction,
  type Context,
  type Declaration,
  defineFunction,
  moduleOf,
  param,
  Registry,
} from '@brine/plugin';
import type { Value } from '@brine/values';
import type { Subject } from '../subject.ts';
import { argspec, byName, type Declared, type Entry, select } from './catalog.ts';
import { manualPage } from './manual.ts';

/** The same four questions are asked of execution functions, of states and of runners. */
function describing(prefix: string, noun: string, registryOf: (context: Context) => Registry<Declared>): AnyFunction[] {
  const find = (context: Context, patterns: Value[]): Entry[] => select(context, registryOf(context), patterns);
  return [
    defineFunction({
      name: `sys.${prefix}doc`,
      doc: `Describes ${noun}: all of them, or those of the given modules, names or globs.`,
      params: { args: param.rest() },
      run: (context, { args }) => byName(find(context, args), manualPage),
    }),
    defineFunction({
      name: `sys.${prefix}argspec`,
      doc: `Gives the parameters and defaults of ${noun}, by module, name or glob.`,
      params: { module: param.text('') },
      run: (context, { module }) => byName(find(context, [module]), argspec),
    }),
    defineFunction({
      name: `sys.list_${prefix}functions`,
      doc: `Lists the ${noun} that work on this host: all of them, or those of the given modules, names or globs.`,
      params: { args: param.rest(), kwargs: param.ignoredKeywords() },
      run: (context, { args }) => find(context, args).map(([name]) => name),
    }),
    defineFunction({
      name: prefix === 'runner_' ? 'sys.list_runners' : `sys.list_${prefix}modules`,
      doc: `Lists the modules of ${noun} that work on this host: all of them, or those that fit the given names or globs.`,
      params: { args: param.rest() },
      run: (context, { args }) => [...new Set(find(context, args).map(([name]) => moduleOf(name)))].sort(),
    }),
  ];
}

const reloadModules = defineFunction({
  name: 'sys.reload_modules',
  doc: 'Makes this job load its extensions again. Every job starts by doing so.',
  params: {},
  run({ extensions }) {
    extensions.reload();
    return true;
  },
});

export const sysSubject: Subject = {
  functions: [
    ...describing('', 'execution functions', ({ functions }) => functions),
    ...describing('state_', 'states', ({ states }) => states),
    reloadModules,
  ],
};

/** `sys.runner_doc` and its kin. Runners are not the library's, so it is handed them. */
export function runnerManual(runners: readonly Declaration[]): Subject {
  return { functions: describing('runner_', 'runners', () => new Registry(runners)) };
}
