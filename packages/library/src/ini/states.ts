import { defineState, param, paramKind, type StateContext, succeeded } from '@brine/plugin';
import { Dict, dictAt, sequenceItems, str, type Value } from '@brine/values';
import { guarded, type Step } from '../file/define.ts';
import { fileChange } from '../file/foresight.ts';
import { change, type Dialect, IniFile, type Section } from './document.ts';
import { dialectParams } from './functions.ts';

/** What an edit in memory has done: its changes, and a line about each item for a dry run. */
interface Report {
  readonly changes: Dict;
  readonly lines: string[];
}

function planEdit(context: StateContext, args: Dialect & { name: string }, edit: (file: IniFile) => Report): Step {
  return guarded(() => {
    const file = new IniFile(args.name, args);
    const { changes, lines } = edit(file);
    const comment = lines.map((line) => `${line}.\n`).join('') || 'No changes detected.';
    if (changes.size === 0) return succeeded(context.test ? comment : 'No anomaly detected');
    return {
      comment,
      foresee: () => ({ changes, files: [fileChange(args.name, file.content())] }),
      apply() {
        file.save();
        return succeeded('Changes take effect', changes);
      },
    };
  });
}

function verdicts(section: Section | undefined, options: Dict, where: string): string[] {
  const verdict = (key: Value, value: Value): string =>
    section?.get(str(key)) === str(value) ? 'Unchanged' : 'Changed';
  return [...options].map(([key, value]) => `${verdict(key, value)} key ${str(key)}${where}`);
}

/** Removes the options that `wanted` lacks. */
function prune(section: Section | undefined, wanted: Dict): Dict {
  const kept = wanted.keys().map(str);
  const extra = [...(section?.options() ?? [])].filter(([key]) => !kept.includes(str(key)));
  return new Dict(extra.map(([key]) => [key, change(section?.remove(str(key)) ?? null, null)]));
}

function putOptions(file: IniFile, wanted: Dict, strict: boolean): Report {
  const top = new Dict([...wanted].filter(([, value]) => !(value instanceof Dict)));
  const bodies = new Map([...wanted].flatMap(([key, value]) => (value instanceof Dict ? [[str(key), value]] : [])));
  const lines = verdicts(file.top, top, '');
  const changes = file.update(top);
  if (strict && wanted.size > 0) {
    const removed = prune(file.top, top);
    changes.update(removed);
    lines.push(...removed.keys().map((key) => `Removed key ${str(key)}`));
    for (const [name, section] of [...file.sections].filter(([each]) => !bodies.has(each))) {
      file.sections.delete(name);
      changes.set(name, change(section.options(), null));
      lines.push(`Removed section ${name}`);
    }
  }
  for (const [name, body] of bodies) {
    const section = file.sections.get(name);
    const made = strict ? prune(section, body) : new Dict();
    const where = ` in section ${name}`;
    lines.push(...made.keys().map((key) => `Deleted key ${str(key)}${where}`), ...verdicts(section, body, where));
    made.update(dictAt(file.update(new Dict([[name, body]])), name) ?? []);
    if (made.size > 0) changes.set(name, made);
  }
  return { changes, lines };
}

/** The members of a list, or the keys of a dictionary. */
function namesIn(value: Value): string[] | undefined {
  return (value instanceof Dict ? value.keys() : sequenceItems(value))?.map(str);
}

function dropOptions(file: IniFile, unwanted: Dict): Report {
  const report: Report = { changes: new Dict(), lines: [] };
  const drop = (section: Section | undefined, key: string, where: string, changes: Dict): void => {
    const value = section?.remove(key);
    if (value !== undefined) changes.set(key, value);
    report.lines.push(value === undefined ? `Key ${key}${where} does not exist` : `Deleted key ${key}${where}`);
  };
  for (const [name, body] of unwanted) {
    const keys = namesIn(body);
    const removed = new Dict();
    if (!keys) drop(file.top, str(name), '', report.changes);
    for (const key of keys ?? []) drop(file.section(name), key, name ? ` in section ${str(name)}` : '', removed);
    if (removed.size > 0) report.changes.set(name, removed);
  }
  return report;
}

function putSections(file: IniFile, names: readonly string[]): Report {
  const lines = names.map((name) => `${file.sections.has(name) ? 'Section unchanged' : 'Created new section'} ${name}`);
  return { lines, changes: file.update(new Dict(names.map((name) => [name, new Dict()]))) };
}

function dropSections(file: IniFile, names: readonly string[]): Report {
  const changes = new Dict();
  const lines = names.map((name) => {
    const section = file.sections.get(name);
    if (section) changes.set(name, section.options());
    return file.sections.delete(name) ? `Deleted section ${name}` : `Section ${name} does not exist`;
  });
  return { changes, lines };
}

const name = param.text();
const sections = param.dict(new Dict());
const sectionNames = paramKind<string[], Value[]>('a list of names', namesIn)([]);
const { separator, encoding } = dialectParams;

export const iniStates = [
  defineState({
    name: 'ini.options_present',
    doc: 'Keeps options in an INI file. In `sections`, a dictionary is a section and anything else a top-level option. `strict` removes all that is not listed.',
    params: { name, sections, separator, strict: param.flag(false), encoding, no_spaces: param.flag(false) },
    plan: (context, args) => planEdit(context, args, (file) => putOptions(file, args.sections, args.strict)),
  }),
  defineState({
    name: 'ini.options_absent',
    doc: 'Removes options from an INI file. `sections` lists them by section; a name without a list is a top-level option.',
    params: { name, sections, ...dialectParams },
    plan: (context, args) => planEdit(context, args, (file) => dropOptions(file, args.sections)),
  }),
  defineState({
    name: 'ini.sections_present',
    doc: 'Adds the listed sections to an INI file, empty, where they are missing.',
    params: { name, sections: sectionNames, ...dialectParams },
    plan: (context, args) => planEdit(context, args, (file) => putSections(file, args.sections)),
  }),
  defineState({
    name: 'ini.sections_absent',
    doc: 'Removes the listed sections from an INI file.',
    params: { name, sections: sectionNames, ...dialectParams },
    plan: (context, args) => planEdit(context, args, (file) => dropSections(file, args.sections)),
  }),
];
