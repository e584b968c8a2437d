import {
  type AnyFunction,
  type AnyState,
  acceptsKeyword,
  type Context,
  failed,
  type Outcome,
  type Param,
  type Params,
  param,
  type StateContext,
  type Trigger,
} from '@brine/plugin';
import { Dict, dict, listAt, str, textAt, textsAt, truthy, type Value } from '@brine/values';
import { PythonError, type PythonJob } from './job.ts';

/** Where a definition is in Python, so that other Python code can call it without crossing the bridge. */
export interface InPython {
  readonly python: readonly [path: string, attribute: string];
}

type Described = Pick<AnyFunction, 'name' | 'doc' | 'params' | 'outputter' | 'origin'> & InPython;

/** Grains are collected as a minion starts, which must not wait for long. */
const GRAINS_LIMIT_SECONDS = 60;
const RESULT_KEYS = ['name', 'result', 'changes', 'comment'];

/** Loads a file. Gives its functions as definitions or, as text, why its `__virtual__` declines. */
export function loadPython(
  job: PythonJob,
  context: Context,
  kind: string,
  path: string,
): (AnyFunction | AnyState)[] | string {
  // An engine runs for ever.
  const limit =
    kind === 'engines' ? 0 : kind === 'grains' ? Math.min(job.limit || Infinity, GRAINS_LIMIT_SECONDS) : job.limit;
  const module = job.run(context, 'describe', [kind, path], limit);
  if (!(module instanceof Dict)) return str(module);
  return textsAt(module, 'names').flatMap((prefix): (AnyFunction | AnyState)[] => {
    const all = (listAt(module, 'functions') as Dict[]).map((each) => describe(prefix, path, each));
    if (kind !== 'states') return all.map((each) => functionOf(job, kind, each, limit));
    const reaction = all.find(({ name }) => name === `${prefix}.mod_watch`);
    return all.map((each) => stateOf(job, each, reaction));
  });
}

function describe(prefix: string, path: string, fields: Dict): Described {
  const params: Record<string, Param> = {};
  for (const [name, role, fallback] of listAt(fields, 'params') as [string, string, Value?][]) {
    params[name] = role === 'rest' ? param.rest() : role === 'keywords' ? param.keywords() : param.value(fallback);
  }
  return {
    name: `${prefix}.${textAt(fields, 'name')}`,
    doc: textAt(fields, 'doc') ?? '',
    outputter: textAt(fields, 'outputter'),
    params,
    origin: { path, language: 'Python' },
    python: [path, textAt(fields, 'attribute') as string],
  };
}

/** Python binds the arguments itself, since only it has the real defaults. */
function functionOf(job: PythonJob, kind: string, described: Described, limit: number): AnyFunction {
  return {
    ...described,
    invoke(context, args, kwargs = new Dict()) {
      const given = kwargs.copy().update(kind === 'modules' ? publicationFor(context, described) : []);
      return job.run(context, 'call', [kind, ...described.python, [...args], given], limit);
    },
  };
}

/** The function that a job names gets the publication as `__pub_*`, if it takes any keyword. */
function publicationFor({ job }: Context, { name, params }: Described): [string, Value][] {
  if (job.publication.get('fun') !== name || !acceptsKeyword(params, '__pub_jid')) return [];
  return [...job.publication].map(([key, value]) => [`__pub_${str(key)}`, value]);
}

/** A Python state makes no plan: it reads `__opts__['test']` itself. */
function stateOf(job: PythonJob, described: Described, reaction: Described | undefined): AnyState {
  const run = (context: StateContext, { python }: Described, kwargs: Dict): Outcome => {
    try {
      return outcomeOf(job.run(context, 'call_state', [...python, kwargs]));
    } catch (error) {
      if (error instanceof PythonError) return failed(`An exception occurred in this state: ${error.traceback}`);
      throw error;
    }
  };
  const written = ({ low }: StateContext, args: Record<string, unknown>): Dict =>
    writtenArguments(described.params, low, args as Record<string, Value>);
  return {
    ...described,
    plan: (context, args) => run(context, described, written(context, args)),
    onWatch:
      reaction &&
      ((context, args, trigger) =>
        run(context, reaction, reactionArguments(reaction.params, context.low, written(context, args), trigger))),
  };
}

function writtenArguments(params: Params, low: Dict, args: Record<string, Value>): Dict {
  const kwargs = new Dict();
  for (const [name, { role }] of Object.entries(params)) {
    if (role === 'keywords') kwargs.update(args[name] as Dict);
    else if (role === 'named' && low.has(name)) kwargs.set(name, args[name] as Value);
  }
  return kwargs;
}

function reactionArguments(params: Params, low: Dict, written: Dict, { changed }: Trigger): Dict {
  const requisites = new Dict();
  for (const { requisite, chunk } of changed)
    requisites.set(requisite, [...(listAt(requisites, requisite) ?? []), chunk]);
  const declared = [...low].filter(([key]) => Object.hasOwn(params, str(key)));
  const offered = new Dict(declared).update(written).update(dict({ sfun: low.get('fun'), __reqs__: requisites }));
  return new Dict([...offered].filter(([key]) => acceptsKeyword(params, str(key))));
}

function outcomeOf(returned: Value): Outcome {
  const malformed = (why: string): Outcome => failed(`An exception occurred in this state: ${why}`);
  if (!(returned instanceof Dict)) return malformed('Malformed state return. Data must be a dictionary type.');
  const [name, result = null, changes, comment = ''] = RESULT_KEYS.map((key) => returned.get(key));
  if (!(changes instanceof Dict)) return malformed("'Changes' should be a dictionary.");
  const missing = RESULT_KEYS.filter((key) => !returned.has(key));
  if (missing.length > 0)
    return malformed(`The following keys were not present in the state return: ${missing.join(', ')}.`);
  return {
    result: result === null ? null : truthy(result),
    comment: Array.isArray(comment) ? comment.map(str).join('\n') : str(comment),
    changes,
    name: typeof name === 'string' ? name : undefined,
    extra: new Dict([...returned].filter(([key]) => !RESULT_KEYS.includes(key as string))),
  };
}
