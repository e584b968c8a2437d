import { type Context, defineFunction, param } from '@brine/plugin';
import { Catalog, gatherTree, type Program, selectByTop, type Tree, verifyHigh } from '@brine/state';
import { Dict, dict, type Value } from '@brine/values';
import { SESSION_PARAMS, Session, type SessionArgs, splitNames } from './session.ts';

// These functions change nothing, so they neither wait for a state run nor hold one up.

const test = param.value(null);
const queue = param.value(null);
const KEYWORDS = { kwargs: param.ignoredKeywords(), ...SESSION_PARAMS };
const TOP_PARAMS = { queue, ...KEYWORDS, test };
const SLS_PARAMS = { mods: param.value(), test, queue, ...KEYWORDS };

type SlsArgs = SessionArgs & { readonly mods: Value };

const chunksOf = ({ listed }: Program): Dict[] => [...listed];

function gatherTop(context: Context, args: SessionArgs): { session: Session; tree: Tree } {
  const session = new Session(context, args).requirePillar();
  const { problems } = session;
  return { session, tree: gatherTree(session.context, selectByTop(session.context, problems), problems) };
}

function showSls(context: Context, args: SlsArgs): Dict | string[] {
  const session = Session.forSls(context, args).requirePillar();
  const { high } = session.gather(splitNames(args.mods));
  verifyHigh(high, session.problems, (message) => context.warn(message));
  return session.unlessFaulty(() => high);
}

function fromLowSls<T extends Value>(context: Context, args: SlsArgs, produce: (chunks: Dict[]) => T): T | string[] {
  const session = Session.forSls(context, args).requirePillar();
  const program = session.compile(session.gather(splitNames(args.mods)), { taking: 'as written', showOnly: true });
  return session.unlessFaulty(() => produce(chunksOf(program)));
}

function fromLowstate(context: Context, args: SessionArgs, produce: (chunks: Dict[]) => Value): Value {
  const { session, tree } = gatherTop(context, args);
  const program = session.compile(tree, { showOnly: true });
  return session.unlessFaulty(() => produce(chunksOf(program)));
}

function assignedNames({ context, problems }: Session): Map<string, string[]> {
  const selection = selectByTop(context, problems);
  return new Map([...selection].map(([saltenv, wanted]) => [saltenv, wanted.map(({ pattern }) => pattern)]));
}

function usageOf(names: readonly string[], assigned: readonly string[]): Dict {
  const isAssigned = new Set(assigned);
  const used = names.filter((name) => isAssigned.has(name));
  const unused = names.filter((name) => !isAssigned.has(name));
  return dict({ used, unused, count_all: names.length, count_used: used.length, count_unused: unused.length });
}

export const showFunctions = [
  defineFunction({
    name: 'state.show_top',
    doc: 'Returns the SLS that the top file assigns to this minion, by environment.',
    params: TOP_PARAMS,
    run(context, args) {
      const session = new Session(context, args).requirePillar();
      const names = assignedNames(session);
      return session.unlessFaulty(() => new Dict(names));
    },
  }),
  defineFunction({
    name: 'state.show_highstate',
    doc: 'Returns the high data of everything that the top file assigns to this minion.',
    params: TOP_PARAMS,
    run(context, args) {
      const { session, tree } = gatherTop(context, args);
      return session.unlessFaulty(() => tree.high);
    },
  }),
  defineFunction({
    name: 'state.show_lowstate',
    doc: 'Returns the chunks of a highstate, in the order that they would run.',
    params: TOP_PARAMS,
    run: (context, args) => fromLowstate(context, args, (chunks) => chunks),
  }),
  defineFunction({
    name: 'state.show_states',
    doc: 'Returns the SLS whose states a highstate would run, in order.',
    params: TOP_PARAMS,
    run: (context, args) =>
      fromLowstate(context, args, (chunks) => [...new Set(chunks.map((low) => low.get('__sls__') ?? null))]),
  }),
  defineFunction({
    name: 'state.show_state_usage',
    doc: 'Tells, for each environment, which of its SLS the top file names for this minion.',
    params: TOP_PARAMS,
    run(context, args) {
      const session = new Session(context, args);
      const assigned = assignedNames(session);
      const catalog = new Catalog(session.context);
      const saltenvs = [...new Set(['base', ...catalog.environments()])];
      return session.unlessFaulty(
        () => new Dict(saltenvs.map((env) => [env, usageOf(catalog.names(env), assigned.get(env) ?? [])])),
      );
    },
  }),
  defineFunction({
    name: 'state.show_sls',
    doc: 'Returns the high data of the named SLS.',
    params: SLS_PARAMS,
    run: showSls,
  }),
  defineFunction({
    name: 'state.show_low_sls',
    doc: 'Returns the chunks of the named SLS, in order. As in Salt, `extend`, `exclude`, `use` and the `_in` requisites are not applied.',
    params: SLS_PARAMS,
    run: (context, args) => fromLowSls(context, args, (chunks) => chunks),
  }),
  defineFunction({
    name: 'state.sls_exists',
    doc: 'Tells whether the named SLS exist and render.',
    params: SLS_PARAMS,
    run: (context, args) => showSls(context, args) instanceof Dict,
  }),
  defineFunction({
    name: 'state.id_exists',
    doc: 'Tells whether the named SLS declare all the given IDs.',
    params: { ids: param.value(), ...SLS_PARAMS },
    run: (context, args) =>
      fromLowSls(context, args, (chunks) => {
        const declared = new Set(chunks.map((low) => low.get('__id__')));
        return splitNames(args.ids).every((id) => declared.has(id));
      }),
  }),
];
