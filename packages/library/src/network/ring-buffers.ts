import { which } from '@brine/host';
import { defineFunction, param } from '@brine/plugin';
import { dict, str } from '@brine/values';
import { combinedOutput } from '../machine/tools.ts';
import { operand, runTool } from '../service/tools.ts';

const RINGS = ['rx', 'tx', 'rx-mini', 'rx-jumbo'];

export const ringBufferFunctions = [
  defineFunction({
    name: 'network.get_bufsize',
    doc: "Returns the present and the largest sizes of an interface's ring buffers. It is empty without ethtool.",
    params: { iface: param.text() },
    run(context, { iface }) {
      if (!which('ethtool')) return {};
      const report = combinedOutput(runTool(context, ['ethtool', '-g', operand(iface)]));
      const sizes = dict({ result: false });
      const currentFrom = report.indexOf('settings:');
      for (const { 1: label = '', 2: size, index } of report.matchAll(/^(.+):[ \t]+(\d+)$/gm)) {
        sizes.set('result', true);
        sizes.set(label.toLowerCase().replaceAll(' ', '-') + (index < currentFrom ? '-max' : ''), Number(size));
      }
      return sizes.get('result') ? sizes : sizes.set('comment', report);
    },
  }),
  defineFunction({
    name: 'network.mod_bufsize',
    doc: "Sets the sizes of an interface's ring buffers: `rx`, `tx`, `rx-mini` and `rx-jumbo`. It is False without ethtool.",
    params: { iface: param.text(), args: param.rest(), kwargs: param.keywords() },
    run(context, { iface, args, kwargs }) {
      if (!which('ethtool')) return false;
      const unknown = [...args, ...kwargs.keys().filter((key) => !RINGS.includes(str(key)))];
      if (unknown.length > 0) return { result: false, comment: `Unknown arguments: ${unknown.map(str).join(' ')}` };
      const words = RINGS.flatMap((ring) => (kwargs.has(ring) ? [ring, str(kwargs.get(ring) ?? null)] : []));
      if (words.length === 0) {
        return { result: false, comment: 'Requires rx=<val> tx==<val> rx-mini=<val> and/or rx-jumbo=<val>' };
      }
      const complaint = combinedOutput(runTool(context, ['ethtool', '-G', operand(iface), ...words]));
      return { result: complaint === '', comment: complaint || words.join(' ') };
    },
  }),
];
