import { CommandError, defineFunction, param } from '@brine/plugin';
import { Dict } from '@brine/values';
import { callMaster, publish } from './master.ts';
import { RETURNER_PARAMS, ssh } from './params.ts';

const cmd = defineFunction({
  name: 'saltutil.cmd',
  doc: "Runs a function on minions and waits for them. It works only on the master's host.",
  params: {
    tgt: param.value(),
    fun: param.text(),
    arg: param.list([]),
    timeout: param.number(null),
    tgt_type: param.text('glob'),
    ret: RETURNER_PARAMS.ret,
    kwarg: param.dict(null),
    ssh,
    kwargs: param.ignoredKeywords(),
    batch: param.text(null),
    batch_wait: param.number(null),
    subset: param.integer(null),
    failhard: param.flag(false),
    expect_minions: param.flag(false),
    gather_job_timeout: param.number(null),
    ret_config: RETURNER_PARAMS.ret_config,
    ret_kwargs: RETURNER_PARAMS.ret_kwargs,
  },
  run: publish,
});

const cmdIter = defineFunction({
  name: 'saltutil.cmd_iter',
  doc: "As `saltutil.cmd`, with each minion's result as an item of a list.",
  params: cmd.params,
  run: (context, args) => [...cmd.call(context, args)].map((entry) => new Dict([entry])),
});

const runner = defineFunction({
  name: 'saltutil.runner',
  doc: "Runs a runner, which gets `arg`, `kwarg` and any other keyword arguments. It works only on the master's host.",
  params: {
    name: param.text(),
    arg: param.list([]),
    kwarg: param.dict(null),
    full_return: param.flag(false),
    saltenv: param.text('base'),
    jid: param.text(null),
    kwargs: param.keywords(),
  },
  run(context, { name: fun, arg, saltenv, jid: orchestrationJid, ...args }) {
    const kwarg = new Dict(args.kwarg ?? []).update(args.kwargs);
    const [report] = callMaster(context, [{ client: 'runner', fun, arg, kwarg, saltenv, orchestrationJid }]) as [Dict];
    if (args.full_return) return report;
    const value = report.get('return') ?? null;
    // An error's text in place of data would pass unnoticed through a pillar template.
    if (report.get('success') === false && typeof value === 'string')
      throw new CommandError(`The runner ${fun} failed: ${value.trim()}`);
    return value;
  },
});

const wheel = defineFunction({
  name: 'saltutil.wheel',
  doc: "Runs a wheel function, and gives its `return` and `success`. It works only on the master's host.",
  params: { name: param.text(), args: param.rest(), kwargs: param.keywords() },
  run: (context, { name, args, kwargs }) =>
    callMaster(context, [{ client: 'wheel', fun: name, arg: args, kwarg: kwargs }])[0] as Dict,
});

export const masterFunctions = [cmd, cmdIter, runner, wheel];
