import { defineFunction, param } from '@brine/plugin';
import { Dict } from '@brine/values';
import { IniFile } from './document.ts';

export const dialectParams = { separator: param.text('='), encoding: param.text(null) };
const file_name = param.text();
const optionParams = { file_name, section: param.value(), option: param.text(), ...dialectParams };
const sectionParams = { file_name, section: param.text(), ...dialectParams };

export const iniFunctions = [
  defineFunction({
    name: 'ini.get_ini',
    doc: 'The top-level options and the sections of an INI file.',
    params: { file_name, ...dialectParams },
    run(_, args) {
      const file = new IniFile(args.file_name, args);
      return file.top.options().update([...file.sections].map(([name, section]) => [name, section.options()]));
    },
  }),
  defineFunction({
    name: 'ini.get_section',
    doc: 'The options of a section. Empty if there is no such section.',
    params: sectionParams,
    run: (_, args) => new IniFile(args.file_name, args).sections.get(args.section)?.options() ?? {},
  }),
  defineFunction({
    name: 'ini.get_option',
    doc: 'The value of an option, or None. A `section` of None means the top of the file.',
    params: optionParams,
    run: (_, args) => new IniFile(args.file_name, args).section(args.section)?.get(args.option) ?? null,
  }),
  defineFunction({
    name: 'ini.set_option',
    doc: 'Sets options, and gives what changed. In `sections`, a dictionary is a section and anything else a top-level option.',
    params: { file_name, sections: param.dict(new Dict()), ...dialectParams, no_spaces: param.flag(false) },
    run(_, args) {
      const file = new IniFile(args.file_name, args);
      const changes = file.update(args.sections);
      if (changes.size > 0) file.save();
      return changes;
    },
  }),
  defineFunction({
    name: 'ini.remove_option',
    doc: 'Removes an option, and gives the value that it had.',
    params: optionParams,
    run(_, args) {
      const file = new IniFile(args.file_name, args);
      const value = file.section(args.section)?.remove(args.option);
      if (value !== undefined) file.save();
      return value ?? null;
    },
  }),
  defineFunction({
    name: 'ini.remove_section',
    doc: 'Removes a section, and gives the options that it had.',
    params: sectionParams,
    run(_, args) {
      const file = new IniFile(args.file_name, args);
      const options = file.sections.get(args.section)?.options();
      if (file.sections.delete(args.section)) file.save();
      return options ?? null;
    },
  }),
];
