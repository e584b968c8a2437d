import { type Context, defineFunction, param } from '@brine/plugin';
import { EVERY_STATE, Pauses } from '@brine/state';
import { Dict, dict, textAt } from '@brine/values';

const params = { jid: param.text(), state_id: param.text(null) };

function order({ opts }: Context, { jid, state_id }: { jid: string; state_id: string | null }, terms: Dict): null {
  const pauses = new Pauses(opts);
  pauses.write(jid, pauses.read(jid).set(state_id ?? EVERY_STATE, terms));
  return null;
}

export const pauseFunctions = [
  defineFunction({
    name: 'state.pause',
    doc: 'Holds a state run before `state_id`, or before each state, for `duration` seconds or until `state.resume`.',
    params: { ...params, duration: param.integer(null) },
    run: (context, args) => order(context, args, dict({ duration: args.duration || undefined })),
  }),
  defineFunction({
    name: 'state.soft_kill',
    doc: 'Ends a state run before `state_id`, or before its next state. The results so far are returned as usual.',
    params,
    run: (context, args) => order(context, args, dict({ kill: true })),
  }),
  defineFunction({
    name: 'state.resume',
    doc: 'Lifts the pause on `state_id`, or all the pauses of a state run.',
    params,
    run({ opts }, { jid, state_id }) {
      const pauses = new Pauses(opts);
      pauses.write(jid, new Dict([...pauses.read(jid)].filter(([id]) => state_id !== null && id !== state_id)));
      return null;
    },
  }),
  defineFunction({
    name: 'state.get_pauses',
    doc: 'Lists the pauses of the state runs that are under way, by jid. It forgets those of other jobs.',
    params: { jid: param.texts(null) },
    run(context, args) {
      const pauses = new Pauses(context.opts);
      const running = (context.call('saltutil.is_running', ['state.*']) as Dict[]).map((job) => textAt(job, 'jid'));
      const found = new Dict();
      for (const jid of args.jid ?? pauses.jids()) {
        if (running.includes(jid)) found.set(jid, pauses.read(jid));
        else pauses.write(jid, new Dict());
      }
      return found;
    },
  }),
];
