import { type Args, type Context, defineFunction, InvocationError, param } from '@brine/plugin';
import { executeSteps, gatherTree, listUnder, type Selection, selectByTop, type Tree, withNeeds } from '@brine/state';
import { type Dict, dict, str, truthy, type Value } from '@brine/values';
import { syncBeforeHighstate } from '../saltutil/sync.ts';
import { disabledReasons } from './disable.ts';
import { asPlan, planning } from './plan-report.ts';
import { inTurn } from './queue.ts';
import { argumentsOfPlan } from './saved-plans.ts';
import { EXIT_COMPILE_ERROR, EXIT_STATE_FAILURE, RUN_PARAMS, Session, splitNames } from './session.ts';

const test = param.value(null);
const queue = param.value(null);
const exclude = param.value(null);
const state_events = param.flag(null);
const KEYWORDS = { kwargs: param.ignoredKeywords(), ...RUN_PARAMS };
const TOP_KEYWORDS = { ...KEYWORDS, exclude, whitelist: param.value(null) };

function excluding(tree: Tree, excluded: Value): Tree {
  if (truthy(excluded)) {
    listUnder(tree.high, '__exclude__').push(...(Array.isArray(excluded) ? excluded : splitNames(excluded)));
  }
  return tree;
}

function noStates({ job }: Context, comment: string): Dict {
  job.retcode = EXIT_STATE_FAILURE;
  const result = { result: false, comment, name: 'No States', changes: {}, __run_num__: 0 };
  return dict({ 'no_|-states_|-states_|-None': result });
}

function whitelisted(selection: Selection, whitelist: Value): Selection {
  if (!truthy(whitelist)) return selection;
  const names = splitNames(whitelist);
  return new Map([...selection].map(([env, wanted]) => [env, wanted.filter(({ pattern }) => names.includes(pattern))]));
}

function runTop(caller: Context, args: Args<typeof TOP_KEYWORDS>, settings?: Dict, isSynced = false): Value {
  const session = new Session(caller, args, settings);
  const { context, problems } = session;
  const refusal = session.pillarRefusal();
  if (refusal) return refusal;
  const selection = selectByTop(context, problems);
  if (selection.size === 0 && !problems.any) {
    return noStates(context, 'No Top file or master_tops data matches found. Please see master log for details.');
  }
  if (!isSynced && !problems.any && syncBeforeHighstate(context, [...selection.keys()])) {
    caller.minion.refreshPillar();
    return runTop(caller.derive({ files: context.files }), args, settings, true);
  }
  const tree = excluding(gatherTree(context, whitelisted(selection, args.whitelist), problems), args.exclude);
  return tree.high.size === 0 && !problems.any
    ? noStates(context, 'No states found for this minion')
    : session.run(tree);
}

const highstate = defineFunction({
  name: 'state.highstate',
  doc: 'Applies everything that the top file assigns to this minion.',
  params: { test, queue, state_events, ...TOP_KEYWORDS },
  outputter: 'highstate',
  run(context, args) {
    if (disabledReasons(context, ['highstate']).length > 0) {
      const name = 'Salt highstate run is disabled. To re-enable, run state.enable highstate';
      return { name, result: 'False', comment: 'Disabled' };
    }
    return inTurn(context, 'state.highstate', args, () => runTop(context, args));
  },
});

const top = defineFunction({
  name: 'state.top',
  doc: 'As `state.highstate`, with another top file.',
  params: { topfn: param.text(), test, queue, ...TOP_KEYWORDS },
  outputter: 'highstate',
  run: (context, args) =>
    inTurn(context, 'state.top', args, () => runTop(context, args, dict({ state_top: args.topfn }))),
});

const sls = defineFunction({
  name: 'state.sls',
  doc: 'Applies the named SLS, given as a list or separated by commas, with all that they include.',
  params: { mods: param.value(), test, exclude, queue, sync_mods: param.value(null), state_events, ...KEYWORDS },
  outputter: 'highstate',
  run: (context, args) =>
    inTurn(context, 'state.sls', args, () => {
      const names = splitNames(args.mods);
      const disabled = disabledReasons(context, names);
      if (disabled.length > 0) {
        context.job.retcode = EXIT_COMPILE_ERROR;
        return disabled;
      }
      for (const kind of truthy(args.sync_mods) ? splitNames(args.sync_mods === true ? 'all' : args.sync_mods) : []) {
        context.call(`saltutil.sync_${kind}`, [], dict({ saltenv: args.saltenv ?? undefined }));
      }
      const session = Session.forSls(context, args);
      return session.pillarRefusal() ?? session.run(excluding(session.gather(names), args.exclude));
    }),
});

function applyOrHighstate(context: Context, mods: Value, kwargs: Dict): Value {
  // `plan=$JID` with nothing in the variable must not apply unchecked.
  if (kwargs.get('plan') === null) kwargs.set('plan', '');
  return truthy(mods) ? sls.invoke(context, [mods], kwargs) : highstate.invoke(context, [], kwargs);
}

const apply = defineFunction({
  name: 'state.apply',
  doc: 'With names it is `state.sls`, and without it is `state.highstate`. It takes their keyword arguments. With `plan`, the jid of a `state.plan`, it refuses to run if that plan has changed.',
  params: { mods: param.value(null), kwargs: param.keywords() },
  outputter: 'highstate',
  run(context, { mods, kwargs }) {
    const planned =
      kwargs.has('plan') && !truthy(mods) ? argumentsOfPlan(context, kwargs.get('plan') ?? null) : undefined;
    if (Array.isArray(mods) && truthy(planned?.get('mods'))) {
      throw new InvocationError('Nothing was applied: that plan is not of the highstate.');
    }
    return applyOrHighstate(context, planned?.pop('mods') ?? mods, planned?.update(kwargs) ?? kwargs);
  },
});

const applyPlan = defineFunction({
  name: 'state.apply_plan',
  doc: "`state.apply` with `plan`, as it is sent to minions. Salt's minions, which would ignore `plan`, do not have it.",
  params: { mods: param.value(null), kwargs: param.keywords(), plan: param.value() },
  outputter: 'highstate',
  run: (context, { mods, kwargs, plan }) => apply.invoke(context, [mods], kwargs.set('plan', plan ?? '')),
});

const plan = defineFunction({
  name: 'state.plan',
  doc: 'Shows what `state.apply` would do with the same arguments, and changes nothing. Secrets are masked unless `unmask` is set. Unless `save` is False, the minion remembers the plan for `state.apply plan=JID`.',
  params: { ...apply.params, unmask: param.flag(false), save: param.flag(true) },
  outputter: 'plan',
  run(context, { mods, kwargs, unmask, save }) {
    const stray = ['plan', 'mock'].find((key) => truthy(kwargs.get(key)));
    if (stray) throw new InvocationError(`state.plan does not take '${stray}'`);
    kwargs.delete('test');
    const saved = save ? kwargs.copy().set('mods', mods) : undefined;
    return asPlan(context, applyOrHighstate(planning(context, { unmask, saved }), mods, kwargs.set('test', true)));
  },
});

const dryRun = defineFunction({
  name: 'state.test',
  doc: '`state.apply` with `test=True`.',
  params: apply.params,
  outputter: 'highstate',
  run: (context, { mods, kwargs }) => applyOrHighstate(context, mods, kwargs.set('test', true)),
});

function runOneId(session: Session, id: string, mods: Value): Value {
  const tree = session.gather(splitNames(mods));
  if (tree.high.has('__extend__')) session.context.warn('state.sls_id does not apply extend statements.');
  const program = session.compile(tree, { taking: 'reverse requisites' });
  return session.unlessFaulty(() => {
    const wanted = program.steps.filter(({ low }) => low.get('__id__') === id);
    if (wanted.length === 0) {
      const place = `SLS '${str(mods)}' within saltenv '${session.saltenv}'`;
      throw new InvocationError(`No matches for ID '${id}' found in ${place}`);
    }
    return session.report(executeSteps(session.context, program, withNeeds(wanted), session.runOptions), program);
  });
}

const slsId = defineFunction({
  name: 'state.sls_id',
  doc: 'Applies one ID from the named SLS, and the states that it needs.',
  params: { id_: param.text(), mods: param.value(), test, queue, state_events, ...KEYWORDS },
  outputter: 'highstate',
  run: (context, args) =>
    inTurn(context, 'state.sls_id', args, () => {
      if (args.plan !== null) throw new InvocationError("state.sls_id does not take 'plan'");
      const session = Session.forSls(context, args);
      return session.pillarRefusal() ?? runOneId(session, args.id_, args.mods);
    }),
});

export const treeFunctions = [apply, applyPlan, plan, dryRun, highstate, sls, slsId, top];
