import { defineState, param, succeeded } from '@brine/plugin';
import { dict, str, truthy, type Value } from '@brine/values';
import { lineParam } from '../config-files.ts';

export const conf_file = param.text('/etc/logrotate.conf');
export const setParams = { key: lineParam(), value: param.value(), setting: param.value(null), conf_file };

/** The parser gives whole numbers as integers. */
const asParsed = (value: Value): Value =>
  typeof value === 'string' && /^\d{1,15}$/.test(value) ? Number(value) : value;

export const setState = defineState({
  name: 'logrotate.set',
  doc: 'Makes sure that a directive has a value. The arguments are those of the function `logrotate.set`.',
  params: { name: param.value(), ...setParams },
  plan(context, { key, value, setting, conf_file: path }) {
    const isGlobal = setting === null;
    const wanted = asParsed(isGlobal ? value : setting);
    const old = context.call('logrotate.get', [key, isGlobal ? null : value, path]);
    const subject = isGlobal ? `command '${key}'` : `block '${key}' command '${str(value)}'`;
    const capitalized = subject.replace(/^./, (letter) => letter.toUpperCase());
    const isRemoved = old === false && wanted !== 0 && !truthy(wanted);
    if (isRemoved || str(old) === str(wanted)) return succeeded(`${capitalized} already has value: ${str(wanted)}`);
    const changes = dict({ old, new: wanted });
    return {
      comment: `${capitalized} will be set to value: ${str(wanted)}`,
      changes,
      apply() {
        context.call('logrotate.set', [key, value, setting, path]);
        return succeeded(`Set ${subject} value: ${str(wanted)}`, changes);
      },
    };
  },
});
