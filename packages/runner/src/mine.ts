import { param } from '@brine/plugin';
import { dict } from '@brine/values';
import { defineRunner } from './context.ts';
import { knownMinions } from './minions.ts';

const get = defineRunner({
  name: 'mine.get',
  doc: "Gives what the targeted minions have stored in the mine for a function. It reads under the master's own id, so `mine_get` and `allow_tgt` apply.",
  params: { tgt: param.value(), fun: param.value(), tgt_type: param.text('glob') },
  run: (context, { tgt, fun, tgt_type }) => context.ask('mine.get', [tgt, tgt_type, fun]),
});

const update = defineRunner({
  name: 'mine.update',
  doc: "Runs `mine.update` on the targeted minions, and gives each one's result.",
  params: {
    tgt: param.value(),
    tgt_type: param.text('glob'),
    clear: param.flag(false),
    mine_functions: param.value(null),
  },
  run({ publisher, flagProblem }, { tgt, tgt_type: tgtType, clear, mine_functions }) {
    const { returns, silent } = publisher.run({
      tgt,
      tgtType,
      fun: 'mine.update',
      kwarg: dict({ clear, mine_functions }),
    });
    if (silent.length > 0) flagProblem();
    return returns.update(silent.map((id) => [id, false]));
  },
});

const clearFunction = defineRunner({
  name: 'cache.clear_mine_func',
  doc: 'Drops one entry from the mine, for the minions of a target. Without a target or a name it does nothing.',
  params: { tgt: param.value(null), tgt_type: param.text('glob'), clear_mine_func_flag: param.text(null) },
  run(context, { tgt, tgt_type, clear_mine_func_flag: name }) {
    if (tgt === null || name === null) return false;
    context.ask('mine.forget', [knownMinions(context, tgt, tgt_type).map(({ id }) => id), name]);
    return true;
  },
});

export const mineRunners = [get, update, clearFunction];
