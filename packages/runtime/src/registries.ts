import type { Subject } from '@brine/library';
import { type Declaration, Registry } from '@brine/plugin';
import { type Dict, textsAt } from '@brine/values';
import type { Toolkit } from './context.ts';

/** The subjects' functions and states, less the modules that the configuration turns off. */
export function buildRegistries(subjects: readonly Subject[], opts: Dict): Pick<Toolkit, 'functions' | 'states'> {
  const functions = subjects.flatMap((subject) => subject.functions);
  const states = subjects.flatMap((subject) => subject.states ?? []);
  return {
    functions: enabled(functions, textsAt(opts, 'whitelist_modules'), textsAt(opts, 'disable_modules')),
    states: enabled(states, textsAt(opts, 'whitelist_state_modules'), textsAt(opts, 'disable_states')),
  };
}

function enabled<T extends Declaration>(definitions: T[], allowed: string[], disabled: string[]): Registry<T> {
  const isEnabled = ({ name }: T): boolean => {
    const module = name.slice(0, name.indexOf('.'));
    return (allowed.length === 0 || allowed.includes(module)) && !disabled.includes(module);
  };
  return new Registry(definitions.filter(isEnabled));
}
