import type { ListedSubject } from '@brine/library';
import { type Declaration, type Listed, moduleOf, Registry } from '@brine/plugin';
import { longTailAdvice } from '@brine/python';
import { type Dict, textsAt } from '@brine/values';
import type { Toolkit } from './context.ts';
import type { JobExtensions } from './extensions/extensions.ts';
import { ExtendedRegistry } from './extensions/registry.ts';
import type { Shelf } from './extensions/shelf.ts';

/** The subjects' and the extensions' functions and states, less the modules that the configuration turns off. */
export function buildRegistries(
  subjects: readonly ListedSubject[],
  opts: Dict,
  extensions?: JobExtensions,
): Pick<Toolkit, 'functions' | 'states'> {
  const build = <T extends Declaration>(
    kind: 'modules' | 'states',
    all: Listed<T>[],
    shelf?: () => Shelf<T>,
  ): Registry<T> => {
    const allowed = textsAt(opts, kind === 'modules' ? 'whitelist_modules' : 'whitelist_state_modules');
    const disabled = textsAt(opts, kind === 'modules' ? 'disable_modules' : 'disable_states');
    const isEnabled = (module: string): boolean =>
      (allowed.length === 0 || allowed.includes(module)) && !disabled.includes(module);
    const builtIn = allowed.length + disabled.length === 0 ? all : all.filter(({ name }) => isEnabled(moduleOf(name)));
    if (!shelf) return new Registry(builtIn);
    return new ExtendedRegistry(builtIn, { shelf, isEnabled, adviceOn: (name) => longTailAdvice(opts, kind, name) });
  };
  const functions = subjects.flatMap((subject) => subject.functions);
  const states = subjects.flatMap((subject) => subject.states ?? []);
  return {
    functions: build('modules', functions, extensions && (() => extensions.shelf('modules'))),
    states: build('states', states, extensions && (() => extensions.shelf('states'))),
  };
}
