import { param } from '@brine/plugin';
import { defineRunner } from './context.ts';

const cmd = defineRunner({
  name: 'salt.cmd',
  doc: "Runs an execution function on the master itself. With `with_pillar`, it sees the pillar of the master's id.",
  params: { fun: param.text(), args: param.rest(), kwargs: param.keywords(), with_pillar: param.flag(false) },
  run(context, { fun, args, kwargs, with_pillar }) {
    const minion = context.masterMinion();
    if (!minion.functions.get(fun)) {
      context.flagProblem();
      return `'${fun}' is not available.${minion.functions.advice(fun)}`;
    }
    if (with_pillar) minion.minion.refreshPillar();
    const value = minion.call(fun, args, kwargs);
    if (minion.job.retcode !== 0) context.flagProblem();
    return value;
  },
});

const execute = defineRunner({
  name: 'salt.execute',
  doc: "Runs a function on minions, and gives each one's result. That of a minion which does not answer is False.",
  params: {
    tgt: param.value(),
    fun: param.text(),
    arg: param.list([]),
    timeout: param.number(null),
    tgt_type: param.text('glob'),
    ret: param.text(''),
    jid: param.unsupported('', 'the master chooses the jid'),
    kwarg: param.dict(null),
    kwargs: param.ignoredKeywords(),
  },
  run({ publisher, flagProblem }, { tgt_type: tgtType, ...job }) {
    const { returns, silent } = publisher.run({ ...job, tgtType });
    if (silent.length > 0) flagProblem();
    return returns.update(silent.map((id) => [id, false]));
  },
});

export const saltRunners = [cmd, execute];
