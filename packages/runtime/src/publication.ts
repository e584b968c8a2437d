import type { Context } from '@brine/plugin';
import { Dict, dict, type Fields, listAt, type PyError, str, truthy, type Value } from '@brine/values';
import { splitArguments } from './arguments.ts';
import { blackoutError, type CallResult, callFunction, failedCall } from './call.ts';

/** The functions that a publication asks for: one, or several in order. */
export function publishedFunctions(publication: Dict): string[] {
  return (listAt(publication, 'fun') ?? [publication.get('fun') ?? null]).map(str);
}

/** Runs what the master published. Gives `success`, `return`, `retcode` and `out` for the job's return. */
export function runPublication(context: Context): Dict {
  const { publication } = context.job;
  const [names, words] = [publishedFunctions(publication), listAt(publication, 'arg') ?? []];
  if (!listAt(publication, 'fun')) {
    const result = runOne(context, names[0] as string, words);
    const { requisites } = context.job;
    // They belong to the job's own run, and not to one that a function of the job has started.
    const isOwn = requisites && requisites.results === result.return && requisites.links.length > 0;
    return dict({ ...result, requisites: isOwn ? requisites.links : undefined });
  }

  const results = names.map((name, index) => {
    const own = words[index];
    return dict(runOne(context, name, Array.isArray(own) ? own : []));
  });
  const gather = (key: string): Value => {
    const values = results.map((result) => result.get(key) ?? null);
    if (truthy(context.opts.get('multifunc_ordered'))) return values;
    return new Dict(names.map((name, index) => [name, values[index] ?? null]));
  };
  return dict({ return: gather('return'), retcode: gather('retcode'), success: gather('success') });
}

function runOne(context: Context, name: string, words: readonly Value[]): Fields {
  const { args, kwargs } = splitArguments(words);
  const refusal = blackoutError(context, name);
  const result: CallResult = refusal ? failedCall(refusal) : callFunction(context, name, args, kwargs);
  const { success, retcode, error } = result;
  if (!error) return { success, return: result.value, retcode, out: result.outputter };
  return { success, return: describeFailure(context, name, error), out: 'nested', retcode };
}

/** Salt's wording, which scripts match. */
function describeFailure(context: Context, name: string, { kind, message }: PyError): string {
  const definition = context.functions.get(name);
  if (kind === 'KeyError' && message.startsWith(`'${name}' is not available`)) return message;
  if (kind === 'CommandExecutionError') return `ERROR: ${message}`;
  if (kind === 'CommandNotFoundError') return `Command required for '${name}' not found: ${message}`;
  if (kind === 'SaltInvocationError') return `ERROR executing '${name}': ${message}`;
  if (message.startsWith('Traceback (')) return `The minion function caused an exception: ${message}\n`;
  if (kind === 'TypeError') return `Passed invalid arguments to ${name}: ${message}\n${definition?.doc ?? ''}`;
  return `The minion function caused an exception: ${kind}: ${message}`;
}
