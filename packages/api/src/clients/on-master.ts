import { callRunner, callWheel, type MasterCall, startOnMaster } from '@brine/client';
import { acceptsKeyword, Registry } from '@brine/plugin';
import { runners, wheelFunctions } from '@brine/runner';
import { Dict, dictAt, numberAt, str, truthy, type Value } from '@brine/values';
import { parseArguments } from '@brine/yaml';
import type { Api } from '../api.ts';
import { HttpError } from '../http/errors.ts';
import type { Client } from './client.ts';
import type { Lowstate } from './lowstate.ts';

const BUILT_IN = { runner: new Registry(runners), wheel: new Registry(wheelFunctions) };

/** Takes all that is left: keywords may stand beside `fun`, as well as in `kwarg`. */
function readCall(low: Lowstate, client: 'runner' | 'wheel', api: Api): MasterCall {
  const [name, words, keywords] = [str(low.required('fun')), low.args(), low.kwargs()];
  for (const key of ['timeout', 'full_return', 'print_event']) low.take(key);
  // SaltGUI sends `match` to every wheel function. A function that is not built in is given everything.
  const params = BUILT_IN[client].get(name)?.params;
  low.ignore(
    low.rest.keys().filter((key) => params && !acceptsKeyword(params, str(key))),
    name,
    api,
  );
  if (client === 'wheel') return { name, args: words, kwargs: keywords.copy().update(low.rest) };
  const { args, kwargs } = parseArguments(words);
  return { name, args, kwargs: kwargs.update(keywords).update(low.rest) };
}

export const runner: Client = (low, api) => {
  const [timeout, inFull] = [low.number('timeout') || numberAt(api.opts, 'rest_timeout'), low.flag('full_return')];
  const call = readCall(low, 'runner', api);
  return async (link) => {
    const { tag, data } = await callRunner(link, call, timeout ?? 300);
    const value = data.get('return') ?? null;
    const isUnknown = !truthy(data.get('success')) && str(value).startsWith(`'${call.name}' is not available`);
    if (isUnknown) throw new HttpError(400, str(value));
    return [inFull ? { data, tag } : value];
  };
};

export const wheel: Client = (low, api) => {
  const call = readCall(low, 'wheel', api);
  return async (link) => [{ ...(await callWheel(link, call)) }];
};

export function inBackground(client: 'runner' | 'wheel'): Client {
  return (low, api) => {
    const call = readCall(low, client, api);
    return async (link) => [await startOnMaster(link, client, call)];
  };
}

/** What a wheel function returned. Throws if it failed. */
export function wheelResult(answer: Value): Dict {
  const data = dictAt(answer as Dict, 'data') ?? new Dict();
  const result = data.get('return') ?? null;
  if (!truthy(data.get('success')) || !(result instanceof Dict)) throw new HttpError(400, str(result));
  return result;
}
