import { Dict, didYouMean, str, typeName, type Value } from '@brine/values';
import type { Reaction } from './reaction.ts';

/** A reaction is written wrongly. Its reader adds the place. */
export class ArgumentError extends Error {}

/** The names of a runner's or wheel function's parameters. */
export type KeywordsOf = (kind: 'runner' | 'wheel', fun: string) => readonly string[];

type Arguments = Pick<Reaction, 'args' | 'kwargs' | 'terms'>;

const ARGUMENT_KEYS = ['args', 'arg', 'kwarg'];
/** Salt keeps these for itself, unless the function has a parameter of the same name. */
const OWN_KEYS = ['name', 'order', 'fun', 'key', 'state'];
/** `timeout` means nothing to a job that nobody waits for, but it is often written. */
const JOB_TERMS = [
  ...['tgt', 'tgt_type', 'delimiter', 'jid', 'metadata', 'timeout', 'ret', 'ret_config', 'ret_kwargs'],
  ...['module_executors', 'executor_opts', 'start_event'],
];

/** Reads both styles: everything under `args`, or the older `arg`, `kwarg` and, on the master, loose keys. */
export function readArguments(
  kind: Reaction['kind'],
  fun: string,
  id: string,
  low: Dict,
  { keywordsOf, warn }: { keywordsOf: KeywordsOf; warn(message: string): void },
): Arguments {
  const unified = low.has('args');
  const { args, kwargs } = unified ? unifiedArguments(kind, low) : separateArguments(low);
  if (unified && (low.has('arg') || low.has('kwarg'))) warn("'arg' and 'kwarg' are ignored beside 'args'");
  const takesLoose = (kind === 'runner' || kind === 'wheel') && !unified && !(low.has('arg') && low.has('kwarg'));
  const named = takesLoose ? keywordsOf(kind, fun) : [];
  const terms = new Dict();
  for (const [key, value] of low) {
    const name = str(key);
    if (ARGUMENT_KEYS.includes(name) || (OWN_KEYS.includes(name) && !named.includes(name))) continue;
    if (takesLoose) kwargs.set(key, value);
    else if (kind === 'local' && JOB_TERMS.includes(name)) terms.set(key, value);
    else warn(`'${name}' is ignored.${didYouMean(name, [...ARGUMENT_KEYS, ...JOB_TERMS])}`);
  }
  if (named.indexOf('name') >= args.length && !kwargs.has('name')) kwargs.set('name', id);
  if (kind === 'local' && (terms.get('tgt') ?? null) === null) throw new ArgumentError(`local.${fun} needs a 'tgt'`);
  return { args, kwargs, terms };
}

function unifiedArguments(kind: Reaction['kind'], low: Dict): Omit<Arguments, 'terms'> {
  const given = low.get('args') ?? [];
  if (given instanceof Dict) return { args: [], kwargs: given.copy() };
  if (!Array.isArray(given)) throw new ArgumentError(`'args' must be a list, not ${typeName(given)}`);
  const isPair = (item: Value): item is Dict => item instanceof Dict && item.size === 1;
  if (given.every(isPair)) return { args: [], kwargs: new Dict(given.flatMap((pair) => [...pair])) };
  if (kind === 'caller') return { args: given, kwargs: new Dict() };
  throw new ArgumentError("each item of 'args' must be one 'name: value'. Positional arguments go under 'arg'.");
}

function separateArguments(low: Dict): Omit<Arguments, 'terms'> {
  const [args, kwargs] = [low.get('arg') ?? [], low.get('kwarg') ?? new Dict()];
  if (!Array.isArray(args)) throw new ArgumentError(`'arg' must be a list, not ${typeName(args)}`);
  if (!(kwargs instanceof Dict)) throw new ArgumentError(`'kwarg' must be a dictionary, not ${typeName(kwargs)}`);
  return { args, kwargs: kwargs.copy() };
}
