import { dirname } from 'node:path';
import { loadMasterConfig, loadMinionConfig } from '@brine/config';
import { decodeBody } from '@brine/events';
import { SALT_VERSION } from '@brine/grains';
import { type AnyFunction, type Context, InvocationError, type StateContext, UnavailableError } from '@brine/plugin';
import type { InPython, Services } from '@brine/python';
import { whileRendering } from '@brine/render';
import { type RunnerContext, runners } from '@brine/runner';
import { callState } from '@brine/state';
import { asBuffer, type Dict, dict, type Value } from '@brine/values';
import { dumpYaml, loadYaml, yamlOptionsFrom } from '@brine/yaml';
import { findRunner } from './runners.ts';

type Kind = 'modules' | 'states' | 'utils' | 'runners';

/** Set while the job is a Python runner. */
export const runnerLink = (): { runner?: RunnerContext } => ({});

function lookUp(context: Context, kind: Kind, name: string): Pick<AnyFunction, 'unavailable'> | undefined {
  if (kind === 'modules') return context.functions.get(name);
  if (kind === 'states') return context.states.get(name);
  const builtIn =
    kind === 'runners' ? runners.find((each) => [each.name, each.aliases].flat().includes(name)) : undefined;
  return context.extensions.find(kind, name, builtIn !== undefined) ?? (builtIn && {});
}

function callRunner(context: Context, name: string, args: Value[], kwargs: Dict): Value {
  const { runner } = context.scratch(runnerLink);
  if (!runner) return context.call('saltutil.runner', [name], dict({ arg: args, kwarg: kwargs }));
  return findRunner(runner, name)?.invoke(runner, args, kwargs) ?? null;
}

function call(context: Context, kind: Kind, name: string, args: Value[], kwargs: Dict): Value {
  if (kind === 'runners') return callRunner(context, name, args, kwargs);
  if (kind === 'states') return callState(context, name, args, kwargs);
  if (kind === 'utils') return context.extensions.find(kind, name)?.invoke(context, args, kwargs) ?? null;
  // Like a template, an extension needs pillar's real values.
  return whileRendering(context, () => context.call(name, args, kwargs));
}

/** What Python asks of Brine. */
export const PYTHON_SERVICES: Services = {
  data: (context, [name]) => context[name as 'opts' | 'grains' | 'pillar'],
  lowstate: (context) => [...((context as Partial<StateContext>).lowstate ?? [])],
  find(context, [kind, name]) {
    const found = lookUp(context, kind as Kind, name as string);
    if (!found || found.unavailable?.(context) !== undefined) return null;
    return (found as Partial<InPython>).python?.slice() ?? true;
  },
  why_absent: (context, [kind, name]) => lookUp(context, kind as Kind, name as string)?.unavailable?.(context) ?? null,
  names(context, [kind]) {
    const names =
      kind === 'modules' || kind === 'states'
        ? context[kind === 'modules' ? 'functions' : kind].names()
        : [
            ...(kind === 'runners' ? runners.map(({ name }) => name) : []),
            ...context.extensions.names(kind as 'utils'),
          ];
    return names.filter((name) => lookUp(context, kind as Kind, name)?.unavailable?.(context) === undefined);
  },
  call(context, argument) {
    const [kind, name, args, kwargs, test] = argument as [Kind, string, Value[], Dict, Value];
    if (!lookUp(context, kind, name)) throw new UnavailableError(`'${name}' is not available.`);
    if (test === null || test === context.opts.get('test')) return call(context, kind, name, args, kwargs);
    const { saltenv, low, lowstate, requisites } = context as Partial<StateContext>;
    const changed = context.derive({ opts: context.opts.copy().set('test', test) });
    return call(Object.assign(changed, { saltenv, low, lowstate, requisites }), kind, name, args, kwargs);
  },
  progress(context, [data, tag]) {
    const { runner } = context.scratch(runnerLink);
    if (!runner) throw new InvocationError('__jid_event__ works only in a runner');
    if (tag === 'progress') runner.progress(data as Dict);
    else runner.fire(`salt/run/${runner.jid}/${tag}`, data as Dict);
    return null;
  },
  daemon: ({ minion }, [service, argument]) => minion.ask(service as string, argument),
  events({ minion }, [prefix, ...request]) {
    const bodies = minion.ask(`${prefix}event.collect`, request) as Uint8Array[];
    return bodies.map((body) => dict({ ...decodeBody(asBuffer(body)) }));
  },
  config(_context, [role, path]) {
    const load = role === 'master' ? loadMasterConfig : loadMinionConfig;
    return load({ configDir: dirname(path as string) }).opts;
  },
  version: () => SALT_VERSION,
  load_yaml: (_context, [text]) => loadYaml(text as string),
  dump_yaml: (_context, [value, options]) => dumpYaml(value as Value, yamlOptionsFrom(options as Dict)),
};
