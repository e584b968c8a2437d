import { sleepSync } from '@brine/host';
import { type Args, type Context, defineFunction, InvocationError, param } from '@brine/plugin';
import { Dict, dict, dictAt, sequenceItems, textsAt, type Value } from '@brine/values';
import { parseArgument } from '@brine/yaml';
import type { Subject } from '../subject.ts';

const PARAMS = {
  tgt: param.value(),
  fun: param.text(),
  arg: param.value(null),
  tgt_type: param.text('glob'),
  returner: param.text(''),
  timeout: param.number(5),
};

const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [10, 300];

function argumentsOf({ opts }: Context, given: Value): { arg: readonly Value[]; no_parse: string[] } {
  const value = typeof given === 'string' ? parseArgument(given) : given;
  return { arg: value === null ? [] : (sequenceItems(value) ?? [value]), no_parse: textsAt(opts, 'no_parse') };
}

/** Each minion's `ret` and `out`, for those that answer in time. */
function publishAndGather(context: Context, args: Args<typeof PARAMS>, via?: string): Dict {
  const { tgt, fun, arg, tgt_type, returner, timeout } = args;
  const { master, log } = context;
  if (!master || fun.startsWith('publish.')) {
    log.error(`Did not publish ${fun}: ${master ? 'it could publish without end' : 'this minion has no master'}`);
    return new Dict();
  }
  const request = dict({ fun, tgt, tgt_type, ret: returner, tmo: timeout, ...argumentsOf(context, arg) });
  const job = master.request('minion_pub', request, via);
  const expected = job instanceof Dict ? textsAt(job, 'minions') : [];
  if (!(job instanceof Dict) || expected.length === 0) {
    log.warning(`The master did not publish ${fun}: its option 'peer' does not allow that, or no minion matches`);
    return new Dict();
  }
  const deadline = performance.now() + timeout * 1000;
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
    sleepSync(pauseMs);
    const answer = master.request('pub_ret', dict({ jid: job.get('jid') }), via);
    const returns = answer instanceof Dict ? answer : new Dict();
    if (expected.every((id) => returns.has(id)) || performance.now() > deadline) return returns;
  }
}

/** An entry of `master` without its port or brackets, which is what `config.get master` gives. */
function hostOf(address: string): string {
  const [, bracketed, plain] = /^\[(.*)\](?::\d+)?$|^([^:]*):\d+$/.exec(address) ?? [];
  return bracketed ?? plain ?? address;
}

const publish = defineFunction({
  name: 'publish.publish',
  doc: "Runs a function on other minions, as far as the master's `peer` option allows, and gives the results that come within `timeout` seconds.",
  params: { ...PARAMS, via_master: param.text(null) },
  run(context, args) {
    const [configured, via] = [
      textsAt(context.opts, context.opts.has('master_list') ? 'master_list' : 'master'),
      args.via_master,
    ];
    const named = configured.find((address) => via === address || via === hostOf(address));
    if (via && !named)
      throw new InvocationError(`via_master is ${via}, but this minion's master is ${configured.join(' or ')}`);
    const returns = publishAndGather(context, args, named);
    return new Dict(returns.keys().map((id) => [id, dictAt(returns, id)?.get('ret') ?? null]));
  },
});

const fullData = defineFunction({
  name: 'publish.full_data',
  doc: 'Like `publish.publish`, with each result under `ret` and its outputter under `out`.',
  params: PARAMS,
  run: (context, args) => publishAndGather(context, args),
});

const runner = defineFunction({
  name: 'publish.runner',
  doc: 'Runs a runner on the master, as far as its `peer_run` option allows. As in Salt, `request_channel_timeout` limits the wait, and `timeout` does not.',
  params: { fun: param.text(), arg: param.value(null), timeout: param.number(5) },
  run(context, { fun, arg, timeout }) {
    if (!context.master) return 'No access to master. If using salt-call with --local, please remove.';
    return context.master.request('minion_runner', dict({ fun, tmo: timeout, ...argumentsOf(context, arg) }));
  },
});

export const publishSubject: Subject = { functions: [publish, fullData, runner] };
