import type { Job } from '@brine/client';
import { UserError } from '@brine/host';
import { type Dict, dict, numberAt, textAt, textsAt, truthy, type Value } from '@brine/values';
import { parseArgument } from '@brine/yaml';
import { functionArguments, UsageError } from '../command/index.ts';
import { readTarget } from '../command/target.ts';

export const EXIT_INCOMPLETE = 42;

/** The job that a command line asks for. */
export function readJob(words: readonly string[], options: Dict): Job {
  const [target = '*', fun = '', ...rest] = truthy(options.get('doc')) ? asDocRequest(words) : words;
  const parsed = (key: string): Value | undefined => {
    const text = textAt(options, key);
    return text ? parseArgument(text) : undefined;
  };
  const job = {
    ...readTarget(target, options),
    metadata: parsed('metadata'),
    ret: textsAt(options, 'return').join(','),
    retConfig: textAt(options, 'return_config'),
    retKwargs: parsed('return_kwargs'),
    deliverWithin: numberAt(options, 'deliver_within'),
  };
  if (!fun.includes(',')) return { ...job, fun, arg: wireArguments(rest, options) };
  const functions = fun.split(',');
  const groups = groupArguments(rest, functions.length, textAt(options, 'args_separator') || ',');
  return { ...job, fun: functions, arg: groups.map((group) => wireArguments(group, options)) };
}

function asDocRequest([target = '*', ...rest]: readonly string[]): string[] {
  const topics = rest[0] === 'sys.doc' ? rest.slice(1) : rest;
  if (topics.length > 1) throw new UsageError('You can only get documentation for one method at one time.');
  return [target, 'sys.doc', ...topics];
}

function wireArguments(words: readonly string[], options: Dict): Value[] {
  const { args, kwargs } = functionArguments(words, options);
  return kwargs.size === 0 ? args : [...args, dict({ __kwarg__: true }).update(kwargs)];
}

/** Separators that stand alone divide the words, if there are just enough. Otherwise those inside words do too. */
function groupArguments(words: readonly string[], count: number, separator: string): string[][] {
  const standAlone = words.filter((word) => word === separator).length === count - 1;
  const groups: string[][] = [[]];
  for (const word of words) {
    const divides = standAlone ? word === separator : word.includes(separator);
    for (const [index, part] of (divides ? word.split(separator) : [word]).entries()) {
      if (index > 0) groups.push([]);
      if (part !== '' || !divides) groups.at(-1)?.push(part);
    }
  }
  if (groups.length === count) return groups;
  const problem = groups.length < count ? 'without defining all arguments' : 'with more arguments than commands';
  throw new UserError(`Cannot execute compound command ${problem}.`, EXIT_INCOMPLETE);
}
