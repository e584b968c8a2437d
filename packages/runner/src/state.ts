import { type Args, param } from '@brine/plugin';
import {
  Dict,
  dict,
  dumpJson,
  type Fields,
  matchesLoosely,
  PyObject,
  textAt,
  textOrBytes,
  type Value,
} from '@brine/values';
import { type AnyRunner, defineRunner, type RunnerContext } from './context.ts';

const event = defineRunner({
  name: 'state.event',
  doc: 'Prints events from the bus as a tag, a tab and JSON, until `count` have matched `tagmatch`.',
  params: {
    tagmatch: param.text('*'),
    count: param.integer(-1),
    quiet: param.flag(false),
    sock_dir: param.text(null),
    pretty: param.flag(false),
    node: param.unsupported('master', "only the master's bus can be read"),
  },
  run(context, { tagmatch, count, quiet, sock_dir, pretty }) {
    const sockDir = sock_dir ?? textAt(context.opts, 'sock_dir') ?? '';
    for (let seen = 0; count < 0 || seen < Math.max(1, count); ) {
      const { tag, data } = context.nextEvent(sockDir);
      if (!matchesLoosely(tag, tagmatch)) continue;
      seen++;
      const json = dumpJson(asJsonData(data), pretty ? { indent: 4, sortKeys: true } : {});
      if (!quiet && !context.print(`${tag}\t${json}`)) break;
    }
    return null;
  },
});

/** JSON has neither bytes nor dates. */
function asJsonData(value: Value): Value {
  if (Array.isArray(value)) return value.map(asJsonData);
  if (value instanceof Dict) return new Dict([...value].map(([key, item]) => [asJsonData(key), asJsonData(item)]));
  if (value instanceof PyObject) return value.str();
  if (!(value instanceof Uint8Array)) return value;
  const text = textOrBytes(value);
  return typeof text === 'string' ? text : Buffer.from(value).toString('base64');
}

const step = { jid: param.text(), state_id: param.text(null) };

/** The runner of the same name as a function of the master's own minion. */
function steering(verb: string, aliases: string[], params: AnyRunner['params'], doc: string): AnyRunner {
  const name = `state.${verb}`;
  return defineRunner({
    name,
    aliases,
    doc,
    params,
    run: (context, args) => context.masterMinion().call(name, [], dict(args as Fields)),
  });
}

const audience = { tgt: param.value(null), tgt_type: param.text('glob') };
const pillarChoices = { pillar: param.dict(null), pillarenv: param.text(null), pillar_enc: param.value(null) };
const timeout = param.number(null);

function draw(
  context: RunnerContext,
  fun: string,
  { tgt, tgt_type: tgtType, timeout, ...rest }: Args<typeof audience> & Fields & { timeout: number | null },
): Value {
  if (tgt === null) return context.masterMinion().call(fun, [], dict(rest));
  const { returns, silent } = context.publisher.run({ tgt, tgtType, fun, kwarg: dict(rest), timeout });
  if (silent.length > 0) context.flagProblem();
  return returns.update(silent.map((id) => [id, false]));
}

export const stateRunners = [
  event,
  steering(
    'pause',
    ['state.set_pause'],
    { ...step, duration: param.integer(null) },
    'Holds an orchestration before `state_id`, or before each step, for `duration` seconds or until `state.resume`.',
  ),
  steering('resume', ['state.rm_pause'], step, 'Lifts the pause on `state_id`, or all the pauses of an orchestration.'),
  steering('soft_kill', [], step, 'Ends an orchestration before `state_id`, or before its next step.'),
  defineRunner({
    name: 'state.graph',
    doc: "Draws SLS in Graphviz's language, as the master renders them, or as the minions of `tgt` do.",
    params: {
      mods: param.value(),
      ...audience,
      saltenv: param.text('base'),
      test: param.value(null),
      ...pillarChoices,
      timeout,
    },
    run: (context, args) => draw(context, 'state.graph', args),
  }),
  defineRunner({
    name: 'state.graph_highstate',
    doc: 'As `state.graph`, for a highstate.',
    params: { ...audience, ...pillarChoices, timeout },
    run: (context, args) => draw(context, 'state.graph_highstate', args),
  }),
];
