import { defineFunction, InvocationError, param } from '@brine/plugin';
import { Dict, str, truthy, type Value } from '@brine/values';
import type { Subject } from '../../subject.ts';
import { readLines, writeLines } from '../config-files.ts';
import { type Config, formatSettings, readConfig } from './config.ts';
import { conf_file, setParams, setState } from './state.ts';

/** Zero is a real value, as in `rotate 0`. */
const isRemoval = (value: Value): boolean => value !== 0 && !truthy(value);

function setGlobal({ values, places }: Config, key: string, value: Value, mainFile: string): void {
  const current = values.get(key) ?? false;
  if (current instanceof Dict) {
    throw new InvocationError(`Error: ${key} includes a dict, and a specific setting inside the dict was not declared`);
  }
  if (str(current) === str(value)) return;
  const line = isRemoval(value) ? '\n' : value === true ? `${key}\n` : `${key} ${str(value)}\n`;
  const { path = mainFile, first } = places.get(key) ?? {};
  writeLines(path, readLines(path).toSpliced(first ?? 0, first === undefined ? 0 : 1, line));
}

function setInBlock({ values, places }: Config, log: string, key: string, value: Value, mainFile: string): void {
  const settings = values.get(log) ?? new Dict();
  if (!(settings instanceof Dict)) {
    throw new InvocationError(
      'Error: A setting for a dict was declared, but the configuration line given is not a dict',
    );
  }
  const current = settings.get(key);
  if (current === undefined ? isRemoval(value) : str(current) === str(value)) return;
  if (isRemoval(value)) settings.delete(key);
  else settings.set(key, value);
  const place = places.get(log);
  const lines = readLines(place?.path ?? mainFile);
  if (place) lines.splice(place.first + 1, place.last - place.first - 1, ...formatSettings(settings));
  else lines.push(`${log} {\n`, ...formatSettings(settings), '}\n');
  writeLines(place?.path ?? mainFile, lines);
}

const functions = [
  defineFunction({
    name: 'logrotate.show_conf',
    doc: 'Returns the global directives and the block of each log, from the main file and those that it includes.',
    params: { conf_file },
    run: (_, args) => readConfig(args.conf_file).values,
  }),
  defineFunction({
    name: 'logrotate.get',
    doc: "Returns a global directive, a log's block, or the directive `value` of that block. It is False if there is none.",
    params: { key: param.text(), value: param.text(null), conf_file },
    run(_, args) {
      const found = readConfig(args.conf_file).values.get(args.key) ?? false;
      return args.value && found instanceof Dict ? (found.get(args.value) ?? false) : found;
    },
  }),
  defineFunction({
    name: 'logrotate.set',
    doc: 'Sets the global directive `key` to `value` or, given `setting`, the directive `value` in the block of the log `key`. True stands for a bare directive, and False removes one.',
    params: setParams,
    run(_, { key, value, setting, conf_file: path }) {
      if (setting === null) setGlobal(readConfig(path), key, value, path);
      else setInBlock(readConfig(path), key, str(value), setting, path);
      return true;
    },
  }),
];

export const logrotateTopic: Subject = { functions, states: [setState] };
