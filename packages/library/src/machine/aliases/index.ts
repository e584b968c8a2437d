import { defineFunction, defineState, InvocationError, param, reporting, succeeded } from '@brine/plugin';
import { Dict, str } from '@brine/values';
import { guarded } from '../../file/define.ts';
import type { Subject } from '../../subject.ts';
import { lineParam, linesParam } from '../config-files.ts';
import { AliasesFile } from './file.ts';

function filled(text: string, role: string): string {
  if (text === '') throw new InvocationError(`${role} can not be an empty string`);
  return text;
}

const joined = (targets: string[]): string => filled(targets.join(', '), 'target');

const functions = [
  defineFunction({
    name: 'aliases.list_aliases',
    doc: 'Returns the target of each mail alias. The `aliases.file` option sets the path of the file.',
    outputter: 'yaml',
    params: {},
    run: (context) => new Dict(new AliasesFile(context).targets()),
  }),
  defineFunction({
    name: 'aliases.get_target',
    doc: 'Returns the target of an alias, or an empty string.',
    outputter: 'txt',
    params: { alias: param.text() },
    run: (context, { alias }) => new AliasesFile(context).targets().get(alias) ?? '',
  }),
  defineFunction({
    name: 'aliases.has_target',
    doc: 'Tells whether an alias has exactly this target, or list of targets.',
    outputter: 'txt',
    params: { alias: param.text(), target: param.texts() },
    run: (context, { alias, target }) => joined(target) === new AliasesFile(context).targets().get(alias),
  }),
  defineFunction({
    name: 'aliases.set_target',
    doc: 'Sets the target of an alias, then runs newaliases if it is installed.',
    outputter: 'txt',
    params: { alias: lineParam(), target: linesParam() },
    run(context, { alias, target }) {
      new AliasesFile(context).set(filled(alias, 'alias'), joined(target));
      return true;
    },
  }),
  defineFunction({
    name: 'aliases.rm_alias',
    doc: 'Removes an alias, then runs newaliases if it is installed.',
    outputter: 'txt',
    params: { alias: param.text() },
    run(context, { alias }) {
      new AliasesFile(context).set(alias, null);
      return true;
    },
  }),
];

const states = [
  defineState({
    name: 'alias.present',
    doc: 'Keeps a mail alias pointing at a target, or a list of targets.',
    params: { name: lineParam(), target: linesParam() },
    plan: (context, { name, target }) =>
      guarded(() => {
        const file = new AliasesFile(context);
        if (joined(target) === file.targets().get(name)) return succeeded(`Alias ${name} already present`);
        const mapping = `${name} -> ${str(context.low.get('target') ?? null)}`;
        return {
          comment: `Alias ${mapping} is set to be added`,
          foresee: reporting({ alias: name }),
          apply() {
            file.set(filled(name, 'alias'), joined(target));
            return succeeded(`Set email alias ${mapping}`, { alias: name });
          },
        };
      }),
  }),
  defineState({
    name: 'alias.absent',
    doc: 'Removes a mail alias.',
    params: { name: param.text() },
    plan: (context, { name }) =>
      guarded(() => {
        const file = new AliasesFile(context);
        if (!file.targets().has(name)) return succeeded(`Alias ${name} already absent`);
        return {
          comment: `Alias ${name} is set to be removed`,
          foresee: reporting({ alias: name }),
          apply() {
            file.set(name, null);
            return succeeded(`Removed alias ${name}`, { alias: name });
          },
        };
      }),
  }),
];

export const aliasesTopic: Subject = { functions, states };
