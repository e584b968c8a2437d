import { type Context, defineFunction, defineState, failed, param, succeeded } from '@brine/plugin';
import { Dict, sequenceItems, str, type Value } from '@brine/values';
import type { Subject } from '../../subject.ts';

const options = {
  false_unsets: param.flag(false),
  clear_all: param.flag(false),
  update_minion: param.flag(false),
  // Only Windows uses it.
  permanent: param.value(false),
};

interface Options {
  readonly false_unsets: boolean;
  readonly clear_all: boolean;
}

const lookUp = (key: string): string | undefined => (Object.hasOwn(process.env, key) ? process.env[key] : undefined);

/** What each variable is to hold, with null for unset. Undefined if one of them cannot be set. */
function resolve(environ: Dict, { false_unsets, clear_all }: Options): Map<string, string | null> | undefined {
  const cleared = false_unsets ? null : '';
  const others = clear_all ? Object.keys(process.env).filter((key) => !environ.has(key)) : [];
  const wanted = new Map<string, string | null>(others.map((key) => [key, cleared]));
  for (const [key, value] of environ) {
    if (typeof key !== 'string' || !/^[^=\0]+$/.test(key)) return undefined;
    if (value !== false && (typeof value !== 'string' || value.includes('\0'))) return undefined;
    wanted.set(key, value === false ? cleared : value);
  }
  return wanted;
}

function setAll(wanted: Map<string, string | null>): Dict {
  for (const [key, value] of wanted) {
    if (value === null) delete process.env[key];
    else process.env[key] = value;
  }
  return new Dict(wanted);
}

/** With `update_minion`, the daemon passes the variables on to later jobs. */
function apply(context: Context, wanted: Map<string, string | null>, updateMinion: boolean): Dict {
  if (updateMinion && context.opts.get('__cli') === 'salt-minion') context.minion.ask('environment', new Dict(wanted));
  return setAll(wanted);
}

const functions = [
  defineFunction({
    name: 'environ.get',
    doc: 'Returns an environment variable of this job, or `default`.',
    params: { key: param.value(), default: param.value('') },
    run: (_, args) => typeof args.key === 'string' && (lookUp(args.key) ?? args.default),
  }),
  defineFunction({
    name: 'environ.has_value',
    doc: 'Tells whether a variable is set and, if `value` is given, holds that.',
    params: { key: param.value(), value: param.value(null) },
    run: (_, { key, value }) =>
      typeof key === 'string' && lookUp(key) !== undefined && (value === null || lookUp(key) === value),
  }),
  defineFunction({
    name: 'environ.item',
    doc: 'Returns one variable, or a list of them, by name.',
    params: { keys: param.value(), default: param.value('') },
    run: (_, args) =>
      new Dict((sequenceItems(args.keys) ?? [args.keys]).map((key) => [key, lookUp(str(key)) ?? args.default])),
  }),
  defineFunction({
    name: 'environ.items',
    doc: 'Returns the whole environment of this job.',
    params: {},
    run: () => new Dict(Object.entries(process.env).map(([key, value = '']) => [key, value])),
  }),
  defineFunction({
    name: 'environ.setval',
    doc: 'Sets a variable for the rest of this job. False empties it or, with `false_unsets`, removes it.',
    params: {
      key: param.value(),
      val: param.value(),
      false_unsets: options.false_unsets,
      permanent: options.permanent,
    },
    run(_, { key, val, false_unsets }) {
      const wanted = resolve(new Dict([[key, val]]), { false_unsets, clear_all: false });
      return wanted ? (setAll(wanted).get(key) ?? null) : false;
    },
  }),
  defineFunction({
    name: 'environ.setenv',
    doc: 'Sets several variables for the rest of this job and, with `update_minion`, for later jobs. `clear_all` treats every other variable as set to False.',
    params: { environ: param.value(), ...options },
    run(context, args) {
      const wanted = args.environ instanceof Dict && resolve(args.environ, args);
      return wanted ? apply(context, wanted, args.update_minion) : false;
    },
  }),
];

function asVariables(name: string, value: Value): Dict | undefined {
  if (value instanceof Dict) return value;
  return typeof value === 'string' || value === false ? new Dict([[name, value]]) : undefined;
}

const setenv = defineState({
  name: 'environ.setenv',
  doc: 'Sets a variable, or a dictionary of them, for the states that follow in this run and, with `update_minion`, for later jobs.',
  params: { name: param.text(), value: param.value(), ...options },
  plan(context, args) {
    const variables = asVariables(args.name, args.value);
    if (!variables) return failed('Environ value must be string, dict or False');
    const wanted = resolve(variables, args);
    if (!wanted) return failed('Failed to set environ variables');
    const changes = new Dict([...wanted].filter(([key, value]) => (lookUp(key) ?? null) !== value));
    if (changes.size === 0) {
      return succeeded(`Environ values ${context.test ? 'are' : 'were'} already set with the correct values`);
    }
    return {
      comment: 'Environ values will be changed',
      changes,
      apply: () => succeeded('Environ values were set', apply(context, wanted, args.update_minion)),
    };
  },
});

export const environTopic: Subject = { functions, states: [setenv] };
