import { join } from 'node:path';
import { fieldsOf } from '@brine/grains';
import { listDirIfExists } from '@brine/host';
import { CommandError } from '@brine/plugin';
import { Dict, dictAt, str, type Value } from '@brine/values';
import { isDirectory, isFile } from '../../file/paths.ts';
import { readLines } from '../config-files.ts';

const SCRIPTS = ['firstaction', 'lastaction', 'prerotate', 'postrotate', 'preremove'];

/** Where a global directive, or a block from its opening to its closing brace, stands. */
interface Place {
  readonly path: string;
  readonly first: number;
  readonly last: number;
}

export interface Config {
  readonly values: Dict;
  readonly places: Map<string, Place>;
}

function directiveValue(words: readonly string[]): Value {
  if (words.length === 0) return true;
  return /^[-+]?\d+$/.test(words.join(' ')) ? Number(words[0]) : words.join(' ');
}

export function readConfig(path: string, including: readonly string[] = []): Config {
  if (!isFile(path)) throw new CommandError(`The logrotate configuration ${path} does not exist`);
  if (including.includes(path)) throw new CommandError(`The logrotate configuration ${path} includes itself`);
  const config: Config = { values: new Dict(), places: new Map() };
  const lines = readLines(path).map((line) => line.trim());
  let names: string[] = [];
  let block: { settings: Dict; first: number } | undefined;
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? '';
    const [key = '#', ...words] = fieldsOf(line);
    if (key.startsWith('#')) continue;
    if (SCRIPTS.includes(line)) {
      const end = lines.indexOf('endscript', index);
      if (end < 0) throw new CommandError(`${path}:${index + 1}: ${line} has no endscript`);
      (block?.settings ?? config.values).set(line, lines.slice(index + 1, end));
      index = end;
    } else if (block && line.startsWith('}')) {
      for (const name of names) {
        config.values.set(name, block.settings);
        config.places.set(name, { path, first: block.first, last: index });
      }
      [names, block] = [[], undefined];
    } else if (block) {
      block.settings.set(key, directiveValue(words));
    } else if (line.endsWith('{') || /^[/~"']|[*?[]/.test(key)) {
      names.push(...fieldsOf(line.replace(/\{$/, '')));
      if (line.endsWith('{')) block = { settings: new Dict(), first: index };
    } else {
      config.values.set(key, directiveValue(words));
      config.places.set(key, { path, first: index, last: index });
      if (key === 'include') include(config, words.join(' '), [...including, path]);
    }
  }
  return config;
}

function include({ values, places }: Config, target: string, including: readonly string[]): void {
  const files = dictAt(values, 'include files') ?? new Dict();
  values.set('include files', files);
  const paths = isDirectory(target) ? listDirIfExists(target).map((name) => join(target, name)) : [target];
  for (const path of paths.filter(isFile)) {
    const inner = readConfig(path, including);
    values.update(inner.values);
    for (const [key, place] of inner.places) places.set(key, place);
    files.set(path.slice(path.lastIndexOf('/') + 1), inner.values.keys());
  }
}

/** The lines between a block's braces. */
export function formatSettings(settings: Dict): string[] {
  return [...settings].flatMap(([key, value]) =>
    Array.isArray(value)
      ? [`    ${str(key)}\n`, ...value.map((line) => `        ${str(line)}\n`), '    endscript\n']
      : `    ${str(key)} ${value === true ? '' : str(value)}\n`,
  );
}
