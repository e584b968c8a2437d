import { defineFunction, param } from '@brine/plugin';
import { str, truthy } from '@brine/values';
import { operand, runTool, toolOutput } from '../../service/tools.ts';
import type { Subject } from '../../subject.ts';
import { readSetting, writeSetting } from '../config-files.ts';
import { printedBy, usesSystemd } from '../tools.ts';
import { clockFunctions } from './clock.ts';

const MACHINE_INFO = '/etc/machine-info';

const ESCAPES = new Map([
  ['n', '\n'],
  ['t', '\t'],
]);

const functions = [
  ...clockFunctions,
  ...Object.entries({ halt: 'Halts the host.', poweroff: 'Turns the host off.' }).map(([command, doc]) =>
    defineFunction({ name: `system.${command}`, doc, params: {}, run: (context) => printedBy(context, [command]) }),
  ),
  ...Object.entries({ reboot: ['-r', 'Restarts the host'], shutdown: ['-h', 'Shuts the host down'] } as const).map(
    ([name, [flag, doc]]) =>
      defineFunction({
        name: `system.${name}`,
        doc: `${doc}, now or in \`at_time\` minutes.`,
        params: { at_time: param.value(null) },
        run: (context, { at_time }) =>
          printedBy(context, ['shutdown', flag, truthy(at_time) ? operand(str(at_time)) : 'now']),
      }),
  ),
  defineFunction({
    name: 'system.init',
    doc: 'Switches to a runlevel.',
    params: { runlevel: param.text() },
    run: (context, { runlevel }) => printedBy(context, ['init', operand(runlevel)]),
  }),
  defineFunction({
    name: 'system.get_computer_desc',
    doc: "Returns the host's descriptive name, or False if /etc/machine-info has none.",
    params: {},
    run(context) {
      const text = usesSystemd('hostnamectl')
        ? toolOutput(context, ['hostnamectl', 'status', '--pretty'])
        : readSetting(MACHINE_INFO, 'PRETTY_HOSTNAME');
      return text?.replace(/\\([nt"\\$`])/g, (_, char: string) => ESCAPES.get(char) ?? char) ?? false;
    },
  }),
  defineFunction({
    name: 'system.set_computer_desc',
    doc: "Sets the host's descriptive name.",
    params: { desc: param.text() },
    run(context, { desc }) {
      // Shells read the file.
      const text = desc
        .replace(/["\\$`]/g, '\\$&')
        .replaceAll('\n', '\\n')
        .replaceAll('\t', '\\t');
      if (usesSystemd('hostnamectl'))
        return runTool(context, ['hostnamectl', 'set-hostname', '--pretty', '--', text]).status === 0;
      writeSetting(MACHINE_INFO, 'PRETTY_HOSTNAME', `"${text}"`, 'append');
      return true;
    },
  }),
];

export const systemTopic: Subject = { functions };
