import { OptionError } from '@brine/host';
import { Dict, dictAt, didYouMean, listAt, numberAt, str, textAt, type Value } from '@brine/values';

/** One entry of `reactor_limits`. */
export interface Limits {
  readonly debounceMs: number | undefined;
  readonly rate: { readonly events: number; readonly periodMs: number } | undefined;
  /** A path into the event's data, such as `id`. */
  readonly groupBy: string | undefined;
}

export interface Settings {
  readonly maxWorkers: number;
  readonly maxWaiting: number;
  /** By the tag of the rule. */
  readonly limits: ReadonlyMap<string, Limits>;
}

const LIMIT_KEYS = ['debounce', 'rate_limit', 'rate_period', 'group_by'];
/** Ten times this must still fit in a timer. */
const MAX_SECONDS = 86_400;

/** Throws `OptionError`. */
export function readSettings(opts: Dict): Settings {
  const engine = reactorEngine(opts) ?? new Dict();
  const count = (option: string, fallback: number): number => {
    const value = engine.get(option.replace('reactor_', '')) ?? opts.get(option) ?? fallback;
    if (typeof value === 'number' && value >= 0) return value || fallback;
    throw new OptionError([option], `The option '${option}' must be a whole number`);
  };
  const limits = [...(dictAt(opts, 'reactor_limits') ?? [])];
  return {
    maxWorkers: count('reactor_worker_threads', 10),
    maxWaiting: count('reactor_worker_hwm', 10_000),
    limits: new Map(limits.map(([tag, entry]) => [str(tag), readLimits(str(tag), entry)])),
  };
}

export function hasReactorEngine(opts: Dict): boolean {
  return reactorEngine(opts) !== undefined;
}

/** Each engine's settings. The option is a list or a dictionary. */
export function engineEntries(opts: Dict): Dict {
  const items = listAt(opts, 'engines') ?? [opts.get('engines') ?? new Dict()];
  return new Dict(items.flatMap((item): [Value, Value][] => (item instanceof Dict ? [...item] : [[item, null]])));
}

function reactorEngine(opts: Dict): Dict | undefined {
  const engines = engineEntries(opts);
  return engines.has('reactor') ? (dictAt(engines, 'reactor') ?? new Dict()) : undefined;
}

function readLimits(tag: string, entry: Value): Limits {
  const refusal = (problem: string): OptionError =>
    new OptionError(['reactor_limits', tag], `In reactor_limits for '${tag}': ${problem}`);
  if (!(entry instanceof Dict)) throw refusal(`expected a dictionary of ${LIMIT_KEYS.join(', ')}`);
  for (const [key] of entry) {
    if (!LIMIT_KEYS.includes(str(key))) throw refusal(`'${str(key)}' is unknown.${didYouMean(str(key), LIMIT_KEYS)}`);
  }
  const milliseconds = (key: string): number | undefined => {
    const seconds = numberAt(entry, key) ?? 0;
    if (!entry.has(key)) return undefined;
    if (seconds > 0 && seconds <= MAX_SECONDS) return seconds * 1000;
    throw refusal(`'${key}' must be a number of seconds above 0, and at most ${MAX_SECONDS}`);
  };
  const [events, groupBy] = [entry.get('rate_limit'), textAt(entry, 'group_by')];
  if (entry.has('group_by') && !groupBy) throw refusal("'group_by' must be a key of the event's data, such as id");
  if (events === undefined && entry.has('rate_period')) throw refusal("'rate_period' needs a 'rate_limit'");
  if (events !== undefined && !(typeof events === 'number' && events > 0)) {
    throw refusal("'rate_limit' must be a whole number above 0");
  }
  const rate = events === undefined ? undefined : { events, periodMs: milliseconds('rate_period') ?? 60_000 };
  return { debounceMs: milliseconds('debounce'), rate, groupBy };
}
