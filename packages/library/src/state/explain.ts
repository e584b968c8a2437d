import { CommandError, type Context, defineFunction, InvocationError, param, secretsOf } from '@brine/plugin';
import {
  Explainer,
  GRAPH_FORMATS,
  gatherTree,
  type Program,
  type Selection,
  selectByTop,
  type Tree,
} from '@brine/state';
import { Dict, dict, type Secrets, type Value } from '@brine/values';
import { SESSION_PARAMS, Session, type SessionArgs, splitNames } from './session.ts';

const KEYWORDS = { kwargs: param.ignoredKeywords(), ...SESSION_PARAMS, unmask: param.flag(false) };
const [test, queue, format] = [param.value(null), param.value(null), param.text('dot')];

type Asked = SessionArgs & { readonly mods?: Value; readonly unmask: boolean };

/** The named SLS or, without any, the highstate. */
function compile(
  context: Context,
  args: Asked,
): { session: Session; selection: Selection; tree: Tree; program: Program } {
  const { mods = null } = args;
  const session = (mods === null ? new Session(context, args) : Session.forSls(context, args)).requirePillar();
  const selection = mods === null ? selectByTop(session.context, session.problems) : session.select(splitNames(mods));
  const tree = gatherTree(session.context, selection, session.problems);
  return { session, selection, tree, program: session.compile(tree, { showOnly: true }) };
}

function graphOf(context: Context, args: Asked & { readonly format: string }): Value {
  const write = GRAPH_FORMATS.get(args.format);
  if (!write)
    throw new InvocationError(`'format' must be one of ${[...GRAPH_FORMATS.keys()].join(', ')}, not '${args.format}'`);
  const { session, program } = compile(context, args);
  const secrets = args.unmask ? undefined : secretsOf(session.context);
  return session.unlessFaulty(() => write(program, (text) => secrets?.maskText(text) ?? text));
}

export const explainFunctions = [
  defineFunction({
    name: 'state.explain',
    doc: 'Tells why the state with this ID or name is in the highstate, or in the named SLS, and what it waits for.',
    params: { id: param.text(), mods: param.value(null), ...SESSION_PARAMS, unmask: KEYWORDS.unmask },
    outputter: 'explain',
    run(context, args) {
      const { session, selection, tree, program } = compile(context, args);
      return session.unlessFaulty(() => {
        const explainer = new Explainer(selection, tree, program, session.problems);
        const [states, secrets] = [explainer.explain(args.id), args.unmask ? undefined : secretsOf(session.context)];
        if (states.length === 0) {
          const hint = explainer.hint(args.id);
          throw new CommandError(`No state has the ID or name '${args.id}'.${secrets?.maskText(hint) ?? hint}`);
        }
        return dict({ matches: secrets ? states.map((state) => maskNames(state, secrets)) : states });
      });
    },
  }),
  defineFunction({
    name: 'state.graph',
    doc: 'Returns the states and requisites of the named SLS, or of the highstate, as a graph. `format` is `dot`, `mermaid` or `data`.',
    params: { mods: param.value(null), test, queue, ...KEYWORDS, format },
    run: graphOf,
  }),
  defineFunction({
    name: 'state.graph_highstate',
    doc: 'As `state.graph`, for a highstate.',
    params: { queue, ...KEYWORDS, test, format },
    run: graphOf,
  }),
];

/** Only IDs and names are made from pillar. A secret that is also a plain word must not garble the rest. */
function maskNames(entry: Dict, secrets: Secrets): Dict {
  return new Dict(
    [...entry].map(([key, value]): [Value, Value] => {
      if (key === 'id' || key === 'name') return [key, secrets.mask(value)];
      const masked = (item: Value): Value => (item instanceof Dict ? maskNames(item, secrets) : item);
      return [key, Array.isArray(value) ? value.map(masked) : value];
    }),
  );
}
