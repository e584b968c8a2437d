import { moduleOf } from '@brine/plugin';
import { type Dict, truthy } from '@brine/values';
import lacking from './salt-names.json';

/** For a function or state that Salt has and Brine lacks: a sentence on the way to get it. Otherwise nothing. */
export function longTailAdvice(opts: Dict, kind: 'modules' | 'states', name: string): string {
  const names = lacking[kind].split(' ');
  if (!names.includes(moduleOf(name)) && !names.includes(name)) return '';
  return truthy(opts.get('python_long_tail'))
    ? ' Brine lacks it, and no Salt or saltext package in python_interpreter has it.'
    : " Brine lacks it. To use Salt's own, install Salt or its saltext package, and set python_long_tail: True.";
}
