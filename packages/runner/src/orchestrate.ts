import { InvocationError, param } from '@brine/plugin';
import { resultsSucceeded } from '@brine/state';
import { Dict, dict, type Value } from '@brine/values';
import { defineRunner, type RunnerContext } from './context.ts';

const [test, pillar, pillarenv, pillar_enc] = [
  param.value(null),
  param.value(null),
  param.text(null),
  param.value(null),
];
const [saltenv, queue] = [param.text('base'), param.value(false)];

/** Calls a state function on the master itself, and gives its result under the master's id. */
function onMaster(context: RunnerContext, name: string, kwargs: Dict): Dict {
  const data = kwargs.get('pillar') ?? null;
  if (data !== null && !(data instanceof Dict))
    throw new InvocationError('Pillar data must be formatted as a dictionary');
  const minion = context.masterMinion();
  // Orchestrations run side by side, and within one another.
  const result = minion.call(name, [], kwargs.set('concurrent', true));
  if (minion.job.retcode !== 0) context.flagProblem();
  return new Dict([[context.opts.get('id') ?? null, result]]);
}

const orchestrate = defineRunner({
  name: 'state.orchestrate',
  aliases: ['state.orch', 'state.sls'],
  doc: 'Applies SLS on the master, where `salt.state`, `salt.function` and their kin direct the fleet.',
  params: {
    mods: param.value(),
    saltenv,
    test,
    exclude: param.value(null),
    pillar,
    pillarenv,
    pillar_enc,
    orchestration_jid: param.text(null),
  },
  run(context, args) {
    const orchestration_jid = args.orchestration_jid ?? context.jid;
    const data = onMaster(context, 'state.sls', dict({ ...args, orchestration_jid, queue: false }));
    return { data, outputter: 'highstate', retcode: data.values().every(resultsSucceeded) ? 0 : 1 };
  },
});

function applyGiven(context: RunnerContext, name: string, args: { readonly [key: string]: Value }, kwargs: Dict): Dict {
  const data = onMaster(context, name, kwargs.update(dict(args)));
  context.fire(`salt/run/${context.jid}/progress`, dict({ data, outputter: 'highstate' }));
  return data;
}

const single = defineRunner({
  name: 'state.orchestrate_single',
  doc: 'Applies one state function on the master. Other keyword arguments go to the state.',
  params: { fun: param.text(), name: param.value(), test, queue, pillar, kwargs: param.keywords() },
  run: (context, { kwargs, ...args }) => applyGiven(context, 'state.single', args, kwargs),
});

const high = defineRunner({
  name: 'state.orchestrate_high',
  doc: 'Applies high data on the master.',
  params: { data: param.value(), test, queue, pillar, kwargs: param.keywords() },
  run: (context, { kwargs, ...args }) => applyGiven(context, 'state.high', args, kwargs),
});

const show = defineRunner({
  name: 'state.orchestrate_show_sls',
  aliases: ['state.orch_show_sls'],
  doc: 'Returns the high data of SLS as the master renders them.',
  params: { mods: param.value(), saltenv, test, queue, pillar, pillarenv, pillar_enc },
  run: (context, args) => onMaster(context, 'state.show_sls', dict(args)),
});

export const orchestrationRunners = [orchestrate, single, high, show];
