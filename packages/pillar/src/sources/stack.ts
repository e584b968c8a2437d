import { basename, dirname, relative, resolve } from 'node:path';
import { expandGlob, statIfExists } from '@brine/host';
import { define } from '@brine/jinja';
import { type Context, param } from '@brine/plugin';
import { renderInFolder } from '@brine/render';
import {
  compileGlob,
  Dict,
  deepCopy,
  dict,
  SourceError,
  splitLines,
  str,
  textAt,
  textsAt,
  traverse,
} from '@brine/values';
import { loadYaml } from '@brine/yaml';
import { defineSource, SourceFailure } from '../source.ts';
import { stackOver } from './stack-merge.ts';

/** PillarStack: each config file lists YAML templates, and each template sees the data of those before it. */
export const stack = defineSource(
  'stack',
  { files: param.rest(), choices: param.keywords() },
  (context, { files, choices }, { minionId }) => {
    const named = files.map(str);
    const missing = named.find((path) => !isFile(path));
    if (missing !== undefined) throw new SourceFailure(`${missing} is not a file`);
    const configs = [...named, ...chosenConfigs(context, choices).filter(isFile)];
    return configs.reduce((data, path) => addConfig(context, minionId, resolve(path), data), new Dict());
  },
);

function isFile(path: string): boolean {
  return statIfExists(path)?.isFile() ?? false;
}

/** Keys such as `grains:role` choose config files by that value. */
function chosenConfigs({ opts, grains, pillar }: Context, choices: Dict): string[] {
  const environment = textAt(opts, 'pillarenv') || textAt(opts, 'saltenv') || 'base';
  const places = new Map(Object.entries({ opts, grains, pillar }));
  return [...choices].flatMap(([key, byValue]) => {
    const [kind = '', path] = str(key).split(/:(.*)/s);
    const place = places.get(kind);
    if (!place || path === undefined || !(byValue instanceof Dict)) {
      throw new SourceFailure(`'${str(key)}' must start with pillar:, grains: or opts:, and hold a mapping`);
    }
    const value = traverse(place, path) ?? null;
    if (value instanceof Dict || Array.isArray(value)) throw new SourceFailure(`'${str(key)}' is not a single value`);
    const configs = textsAt(byValue, value === environment && byValue.has('__env__') ? '__env__' : value);
    // The minion names the environment.
    if (/(?:^|\/)\.\.(?:\/|$)/.test(environment)) throw new SourceFailure('the environment would lead up the path');
    return configs.map((config) => config.split('__env__').join(environment));
  });
}

function addConfig(context: Context, minionId: string, config: string, start: Dict): Dict {
  const folder = dirname(config);
  const lookUp = define(
    'traverse',
    ['data', 'key', ['default', null], ['delimiter', ':']],
    (data, key, fallback, mark) => {
      const found = traverse(data, key, str(mark));
      return found === undefined ? fallback : found;
    },
  );
  const variables = dict({
    __opts__: deepCopy(context.opts),
    __grains__: context.grains,
    __stack__: { traverse: lookUp, cfg_path: config },
    minion_id: minionId,
    pillar: context.pillar,
    pillarenv: context.opts.get('pillarenv') ?? null,
  });
  const patterns = listedPatterns(renderInFolder(context, folder, basename(config), variables.set('stack', start)));
  return patterns
    .flatMap((pattern) => expandGlob(resolve(folder, pattern), compileGlob))
    .reduce((data, path) => {
      const text = renderInFolder(
        context,
        folder,
        relative(folder, path),
        variables.set('stack', data).set('ymlpath', path),
      );
      const layer = loadYaml(text, path);
      if (layer instanceof Dict) return stackOver(data, layer);
      if (layer !== null) context.log.warning(`${path} is not a mapping, and is left out of the pillar stack`);
      return data;
    }, start);
}

/** A YAML list, or else one path on each line. */
function listedPatterns(text: string): string[] {
  let items = splitLines(text);
  try {
    const list = loadYaml(text);
    if (Array.isArray(list)) items = list.map(str);
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
  }
  return items.filter((item) => item.trim() !== '');
}
