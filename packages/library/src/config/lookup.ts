import { parseSdbUri, resolveSdb } from '@brine/config';
import { type Context, defineFunction, param } from '@brine/plugin';
import { overseerOf } from '@brine/render';
import {
  compileGlob,
  Dict,
  dictAt,
  merge,
  repr,
  sequenceItems,
  str,
  traverse,
  truthy,
  type Value,
} from '@brine/values';
import { moduleDefaults } from './defaults.ts';

interface Omissions {
  readonly omit_opts: boolean;
  readonly omit_grains: boolean;
  readonly omit_pillar: boolean;
  readonly omit_master: boolean;
}

/** Where a setting may come from, strongest first, without the modules' defaults. */
function sources({ opts, grains, pillar }: Context, omit: Partial<Omissions> = {}): Dict[] {
  // Salt keeps grains and pillar among its options, so `grains:os` is a valid key.
  const data = new Dict().set('grains', grains).set('pillar', pillar);
  return [
    ...(omit.omit_opts ? [] : [data, opts]),
    ...(omit.omit_grains ? [] : [grains]),
    ...(omit.omit_pillar ? [] : [pillar]),
    ...(omit.omit_master ? [] : [masterOptions(pillar)]),
  ];
}

/** Present when the master has `pillar_opts` on. */
function masterOptions(pillar: Dict): Dict {
  return dictAt(pillar, 'master') ?? new Dict();
}

function firstFound(context: Context, layers: Dict[], find: (layer: Dict) => Value | undefined): Value | undefined {
  for (const layer of layers) {
    const found = find(layer);
    if (found !== undefined) return found;
  }
  return find(context.scratch(moduleDefaults));
}

/** Not instant, since sdb may wait for a database or for gpg. */
export const get = defineFunction({
  name: 'config.get',
  doc: "Gives the value at a path such as `a:b` from the first of these that has it: the minion's options, grains, pillar, and the master's options in pillar. With `merge` set to `recurse` or `overwrite`, all four are merged first. A value such as `sdb://PROFILE/KEY` is looked up.",
  params: {
    key: param.value(),
    default: param.value(''),
    delimiter: param.text(':'),
    merge: param.text(null),
    omit_opts: param.flag(false),
    omit_pillar: param.flag(false),
    omit_master: param.flag(false),
    omit_grains: param.flag(false),
  },
  run(context, args) {
    const find = (layer: Dict): Value | undefined => traverse(layer, args.key, args.delimiter);
    const found =
      args.merge === null
        ? firstFound(context, sources(context, args), find)
        : find(mergedSources(context, args.merge, args));
    if (found === undefined) return args.default;
    if (!parseSdbUri(found)) return found;
    return overseerOf(context)?.stored(str(found)) ?? resolveSdb(context, found);
  },
});

function mergedSources(context: Context, strategy: string, args: Omissions & { key: Value; delimiter: string }): Dict {
  const isKnown = strategy === 'recurse' || strategy === 'overwrite';
  if (!isKnown) context.log.warning(`config.get has no merge strategy ${repr(strategy)}, and uses 'recurse'`);
  const mergeLists = truthy(context.opts.get('pillar_merge_lists'));
  // Only the key that the path starts with is worth copying.
  const head = str(sequenceItems(args.key)?.[0] ?? args.key).split(args.delimiter)[0];
  return [...sources(context, args), context.scratch(moduleDefaults)]
    .map((layer) => new Dict([...layer].filter(([key]) => str(key) === head)))
    .reduceRight((weaker, stronger) => merge(weaker, stronger, isKnown ? strategy : 'recurse', mergeLists));
}

const option = defineFunction({
  name: 'config.option',
  doc: 'Gives a top-level setting from the same places as `config.get`; its name is not split. With `wildcard`, the name is a glob and the result a dictionary of the settings that match.',
  instant: true,
  params: {
    value: param.value(),
    default: param.value(null),
    omit_opts: param.flag(false),
    omit_grains: param.flag(false),
    omit_pillar: param.flag(false),
    omit_master: param.flag(false),
    omit_all: param.flag(false),
    wildcard: param.flag(false),
  },
  run(context, args) {
    const layers = args.omit_all ? [] : sources(context, args);
    if (!args.wildcard) {
      const found = firstFound(context, layers, (layer) => layer.get(args.value));
      return found === undefined ? (args.default ?? '') : found;
    }
    const matches = compileGlob(str(args.value));
    const matching = (layer: Dict): [Value, Value][] => [...layer].filter(([key]) => matches(str(key)));
    const found = new Dict(layers.reverse().flatMap(matching));
    found.update(matching(context.scratch(moduleDefaults)).filter(([key]) => !found.has(key)));
    return found.size > 0 ? found : (args.default ?? found);
  },
});

const mergeOption = defineFunction({
  name: 'config.merge',
  doc: "Gives a top-level setting combined from the minion's options, the master's options and pillar. Lists are joined; in dictionaries the earlier source wins; for anything else the first value stands.",
  instant: true,
  params: {
    value: param.value(),
    default: param.value(''),
    omit_opts: param.flag(false),
    omit_master: param.flag(false),
    omit_pillar: param.flag(false),
  },
  run(context, args) {
    const { opts, pillar } = context;
    const layers = [!args.omit_opts && opts, !args.omit_master && masterOptions(pillar), !args.omit_pillar && pillar];
    const combined = layers.map((layer) => (layer ? (layer.get(args.value) ?? null) : null)).reduce(combine);
    const found = combined ?? context.scratch(moduleDefaults).get(args.value);
    return found === undefined ? args.default : found;
  },
});

function combine(first: Value, second: Value): Value {
  if (first instanceof Dict && second instanceof Dict) return second.copy().update(first);
  const [left, right] = [sequenceItems(first), sequenceItems(second)];
  return left && right ? [...left, ...right] : (first ?? second);
}

const dotVals = defineFunction({
  name: 'config.dot_vals',
  doc: "Gives the minion's and the master's options whose names start with this word and a dot.",
  instant: true,
  params: { value: param.text() },
  run: ({ opts, pillar }, { value }) =>
    new Dict([...masterOptions(pillar), ...opts].filter(([key]) => str(key).startsWith(`${value}.`))),
});

const items = defineFunction({
  name: 'config.items',
  doc: "Gives all the minion's options.",
  instant: true,
  params: {},
  run: ({ opts, grains }) => opts.copy().set('grains', grains),
});

const backupMode = defineFunction({
  name: 'config.backup_mode',
  doc: 'Gives `backup` if it is set, and otherwise the `backup_mode` setting.',
  instant: true,
  params: { backup: param.value('') },
  run: (context, { backup }) => (truthy(backup) ? backup : option.call(context, { value: 'backup_mode' })),
});

const manageMode = defineFunction({
  name: 'config.manage_mode',
  doc: 'Gives a file mode as text of at least four digits, such as `0644`.',
  instant: true,
  params: { mode: param.value() },
  run(_context, { mode }) {
    if (mode === null) return null;
    const digits = str(mode)
      .replaceAll('0o', '0')
      .replace(/^["']*0*|["']+$/g, '');
    return digits.padStart(4, '0');
  },
});

const validFileproto = defineFunction({
  name: 'config.valid_fileproto',
  doc: 'Tells whether a URL has a scheme that Salt knows as a source of files.',
  instant: true,
  params: { uri: param.text() },
  run: (_context, { uri }) => /^(?:salt|file|https?|ftp|swift|s3):/i.test(uri),
});

export const instantConfigFunctions = [backupMode, dotVals, items, manageMode, mergeOption, option, validFileproto];
