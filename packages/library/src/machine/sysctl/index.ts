import { defineFunction, defineState, param, reporting, succeeded } from '@brine/plugin';
import { Dict, str, truthy } from '@brine/values';
import { guarded } from '../../file/define.ts';
import { exists } from '../../file/paths.ts';
import { operand, runTool } from '../../service/tools.ts';
import type { Subject } from '../../subject.ts';
import { lineParam, readLines } from '../config-files.ts';
import { printedBy } from '../tools.ts';
import { assign, defaultConfig, isSameValue, persist, runningValue, settingsIn } from './parameters.ts';

const setting = { name: lineParam(), value: lineParam() };

const functions = [
  defineFunction({
    name: 'sysctl.default_config',
    doc: 'Returns the file in which settings are saved unless another is named.',
    params: {},
    run: defaultConfig,
  }),
  defineFunction({
    name: 'sysctl.show',
    doc: "Returns all the kernel's parameters, or the settings in `config_file`.",
    params: { config_file: param.value(false) },
    run(context, { config_file }) {
      if (!truthy(config_file)) return new Dict(settingsIn(runTool(context, ['sysctl', '-a']).stdout.split('\n')));
      return exists(str(config_file)) ? new Dict(settingsIn(readLines(str(config_file)))) : [];
    },
  }),
  defineFunction({
    name: 'sysctl.get',
    doc: 'Returns the value of one kernel parameter.',
    params: { name: param.text() },
    run: (context, { name }) => printedBy(context, ['sysctl', '-n', operand(name)]),
  }),
  defineFunction({
    name: 'sysctl.assign',
    doc: 'Sets a kernel parameter until the next boot.',
    params: setting,
    run(context, { name, value }) {
      assign(context, name, value);
      return new Dict([[name, value]]);
    },
  }),
  defineFunction({
    name: 'sysctl.persist',
    doc: 'Sets a kernel parameter and saves it for later boots.',
    params: { ...setting, config: param.text(null) },
    run: (context, { name, value, config }) =>
      persist(context, name, value, config ?? defaultConfig()) ? 'Updated' : 'Already set',
  }),
];

function forecast(name: string, value: string, running: string | undefined, isSaved: boolean): string {
  if (isSaved) return `Sysctl option ${name} would be changed to ${value}`;
  const change = `Sysctl option ${name} set to be changed to ${value}`;
  if (!isSameValue(running, value)) return change;
  return `Sysctl value is currently set on the running system but not in a config file. ${change} in config file.`;
}

const present = defineState({
  name: 'sysctl.present',
  doc: 'Keeps a kernel parameter at a value, now and in the file that is read at boot.',
  params: { ...setting, config: param.text(null) },
  plan: (context, { name, value, config }) =>
    guarded(() => {
      const path = config ?? defaultConfig();
      const [saved, running] = [settingsIn(readLines(path)).get(name), runningValue(context, name)];
      if (isSameValue(saved, value) && isSameValue(running, value)) {
        return succeeded(`Sysctl value ${name} = ${value} is already set`);
      }
      return {
        comment: forecast(name, value, running, saved !== undefined),
        foresee: reporting(new Dict([[name, context.low.get('value') ?? value]])),
        apply() {
          persist(context, name, value, path);
          return succeeded(
            `Updated sysctl value ${name} = ${value}`,
            new Dict([[name, context.low.get('value') ?? value]]),
          );
        },
      };
    }, `Failed to set ${name} to ${value}: `),
});

export const sysctlTopic: Subject = { functions, states: [present] };
