import { defineState, failed, param, succeeded } from '@brine/plugin';
import { dict, type Value } from '@brine/values';

export const waitForEvent = defineState({
  name: 'salt.wait_for_event',
  doc: 'Waits for an event whose tag fits `name` from each of `id_list`, as told by the key `event_id` of its data.',
  params: {
    name: param.text(),
    id_list: param.list(),
    event_id: param.text('id'),
    timeout: param.number(300),
    node: param.unsupported('master', "only the master's bus can be read"),
  },
  resultOrder: ['name', 'changes', 'comment', 'result'],
  plan: ({ minion }, { name, id_list: ids, event_id: key, timeout }) => ({
    comment: `Orchestration would wait for event '${name}'`,
    apply() {
      const started = Date.now();
      const seen = minion.ask('master.awaitEvents', dict({ tag: name, ids, key, timeout })) as Value[];
      const changes = seen.length > 0 ? { minions_seen: seen } : {};
      if (seen.length < ids.length) return failed('Timeout value reached.', changes);
      return succeeded(`All events seen in ${(Date.now() - started) / 1000} seconds.`, changes);
    },
  }),
});
