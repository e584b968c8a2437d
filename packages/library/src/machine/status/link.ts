import { defineFunction, param } from '@brine/plugin';
import { dict } from '@brine/values';

export const linkFunctions = [
  defineFunction({
    name: 'status.master',
    doc:
      'Returns whether the running minion is connected to this master, or None if the name does not resolve. If that ' +
      "differs from `connected`, fires `__master_connected` or `__master_disconnected` on the minion's own bus.",
    params: { master: param.text(null), connected: param.flag(true) },
    run({ minion }, { master, connected }) {
      const status = master ? minion.ask('link.status', master) : null;
      const tag = status ? '__master_connected' : '__master_disconnected';
      if (status !== null && status !== connected) minion.ask('event.fire', [tag, dict({ master })]);
      return status;
    },
  }),
  defineFunction({
    name: 'status.ping_master',
    doc: "Returns whether this master answers the running minion. If so, fires `__master_failback` on the minion's own bus.",
    params: { master: param.text() },
    run({ minion }, { master }) {
      if (!master || minion.ask('link.ping', master) !== true) return false;
      minion.ask('event.fire', ['__master_failback', dict({ master })]);
      return true;
    },
  }),
];
