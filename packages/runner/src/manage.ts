import { type Args, param } from '@brine/plugin';
import { isValidMinionId } from '@brine/store';
import { compareText, str } from '@brine/values';
import { defineRunner, type RunnerContext } from './context.ts';
import { changeSelected } from './wheel/key.ts';

const pingParams = {
  tgt: param.value('*'),
  tgt_type: param.text('glob'),
  timeout: param.number(null),
  gather_job_timeout: param.number(null),
};

function ping({ publisher }: RunnerContext, args: Args<typeof pingParams>): { up: string[]; down: string[] } {
  const { tgt, tgt_type: tgtType, timeout, gather_job_timeout: gatherJobTimeout } = args;
  const { returns, silent } = publisher.run({ tgt, tgtType, fun: 'test.ping', timeout, gatherJobTimeout });
  return { up: returns.keys().map(str).sort(compareText), down: silent.sort(compareText) };
}

const status = defineRunner({
  name: 'manage.status',
  doc: 'Pings minions, and lists those that answered and those that did not. As in Salt, `output` has no effect.',
  params: { output: param.flag(true), ...pingParams },
  run(context, args) {
    const found = ping(context, args);
    if (found.down.length > 0) context.flagProblem();
    return found;
  },
});

const up = defineRunner({
  name: 'manage.up',
  doc: 'Lists the minions that answer a ping.',
  params: pingParams,
  run: (context, args) => ping(context, args).up,
});

const down = defineRunner({
  name: 'manage.down',
  doc: 'Lists the minions that do not answer a ping. With `removekeys`, their keys are deleted.',
  params: { removekeys: param.flag(false), ...pingParams },
  run(context, { removekeys, ...target }) {
    const silent = status.call(context, target).down;
    if (removekeys) changeSelected(context, 'delete', new Map([['accepted', silent.filter(isValidMinionId)]]));
    return silent;
  },
});

export const manageRunners = [status, up, down];
