import { param } from '@brine/plugin';
import { Dict, dumpJson, matchesLoosely, PyObject, textAt, textOrBytes, type Value } from '@brine/values';
import { defineRunner } from './context.ts';
import { lacking } from './lacking.ts';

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

export const stateRunners = [
  event,
  ...lacking('state', 'pause set_pause resume rm_pause soft_kill', 'a state run cannot be paused'),
  ...lacking('state', 'graph graph_highstate', 'Brine does not draw graphs of states'),
];
