import { param } from '@brine/plugin';
import { traverse } from '@brine/values';
import { defineRunner } from './context.ts';

export const getOption = defineRunner({
  name: 'config.get',
  doc: "Looks up a value in the master's configuration. `key` may be a path, such as `file_roots:base`.",
  params: { key: param.text(), default: param.value(''), delimiter: param.text(':') },
  instant: true,
  run({ opts }, args) {
    const value = traverse(opts, args.key, args.delimiter);
    return value === undefined ? args.default : value;
  },
});
