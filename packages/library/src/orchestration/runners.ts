import { defineState, failed, type Outcome, type Plan, param, type StateContext } from '@brine/plugin';
import { Dict, dictAt, listAt, sequenceItems, str, truthy, type Value } from '@brine/values';
import { callMaster, callSucceeded, type MasterCall } from './master.ts';

/** `keywords` may hold `arg` and `kwarg`, beside keyword arguments themselves. */
function callOf(context: StateContext, client: MasterCall['client'], fun: string, keywords: Dict): MasterCall {
  const rest = new Dict([...keywords].filter(([key]) => key !== 'arg' && key !== 'kwarg'));
  const arg = listAt(keywords, 'arg') ?? (keywords.has('arg') ? [keywords.get('arg') ?? null] : []);
  const kwarg = new Dict(dictAt(keywords, 'kwarg') ?? []).update(rest);
  const orchestrationJid = context.low.get('__orchestration_jid__');
  return { client, fun, arg, kwarg, saltenv: context.saltenv, orchestrationJid };
}

function planCall(context: StateContext, client: MasterCall['client'], name: string, keywords: Dict): Plan {
  const subject = `${client === 'runner' ? 'Runner' : 'Wheel'} function '${name}'`;
  return {
    comment: `${subject} would be executed.`,
    apply() {
      const [report] = callMaster(context, [callOf(context, client, name, keywords)]) as [Dict];
      const result = callSucceeded(report);
      const comment = `${subject} ${result ? 'executed' : 'failed'}.`;
      return { result, comment, changes: { return: report.get('return') }, extra: { __jid__: report.get('jid') } };
    },
  };
}

const CALL_PARAMS = { name: param.text(), kwargs: param.keywords() };

const runner = defineState({
  name: 'salt.runner',
  doc: 'Runs a runner on the master. It gets `arg`, `kwarg` and any other arguments of the state.',
  params: CALL_PARAMS,
  plan: (context, { name, kwargs }) => planCall(context, 'runner', name, kwargs),
});

const wheel = defineState({
  name: 'salt.wheel',
  doc: "Runs a wheel function on the master. It gets the state's other arguments.",
  params: CALL_PARAMS,
  plan: (context, { name, kwargs }) => planCall(context, 'wheel', name, kwargs),
});

/** One runner's settings: a list of one-key dictionaries, as SLS has it, or a dictionary. */
function settingsOf(value: Value): Dict {
  return new Dict((sequenceItems(value) ?? [value]).flatMap((item) => (item instanceof Dict ? [...item] : [])));
}

/** An orchestration's changes, without the rest of its results. */
function changesIn(value: Value | undefined): Value {
  if (!(value instanceof Dict)) return new Dict();
  const own = value.get('changes');
  if (own !== undefined) return (own instanceof Dict && own.get('out') === 'highstate' && own.get('ret')) || own;
  const found = [...value].map(([key, item]) => [key, changesIn(item)] as const);
  return new Dict(found.filter(([, changes]) => !(changes instanceof Dict) || changes.size > 0));
}

function summarize(ids: string[], reports: Dict[]): Outcome {
  const returns = new Dict(ids.map((id, index) => [id, reports[index]?.get('return') ?? null]));
  const hasExitCode = (id: string): boolean => truthy(dictAt(returns, id)?.get('exit_code'));
  const failures = ids.filter((id, index) => !callSucceeded(reports[index] as Dict) || hasExitCode(id));
  if (failures.length > 0) {
    return failed(`Runner${failures.length > 1 ? 's' : ''} ${failures.join(', ')} failed.`, { ret: returns });
  }
  const allOrchestrate = returns
    .values()
    .every((value) => value instanceof Dict && value.get('outputter') === 'highstate');
  const changes = allOrchestrate
    ? changesIn(new Dict([...returns].map(([id, value]) => [id, (value as Dict).get('data') ?? null])))
    : { ret: returns };
  return { result: true, comment: 'All runner functions executed successfully.', changes: changes as Dict };
}

const parallelRunners = defineState({
  name: 'salt.parallel_runners',
  doc: 'Runs several runners at once. `runners` maps a label to the `name` of a runner and its `kwarg`.',
  params: { name: param.text(), runners: param.value(), kwargs: param.ignoredKeywords() },
  resultOrder: ['name', 'result', 'changes', 'comment'],
  plan(context, args) {
    const runners = typeof args.runners === 'string' ? new Dict([[args.runners, null]]) : args.runners;
    if (!(runners instanceof Dict)) return failed('The runners parameter must be a string or dict.');
    const calls = [...runners].map(([id, value]) => {
      const settings = settingsOf(value);
      const unknown = settings.keys().filter((key) => key !== 'name' && key !== 'kwarg');
      for (const key of unknown) context.warn(`'${str(key)}' of the runner ${str(id)} is ignored. Put it under kwarg.`);
      return callOf(context, 'runner', str(settings.get('name') ?? id), settingsOf(settings.get('kwarg') ?? null));
    });
    return {
      comment: `Runner functions ${calls.map(({ fun }) => `'${fun}'`).join(', ')} would be executed.`,
      apply: () => summarize(runners.keys().map(str), callMaster(context, calls)),
    };
  },
});

export const runnerStates = [runner, wheel, parallelRunners];
