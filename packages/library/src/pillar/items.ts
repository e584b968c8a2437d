import { localFileClient } from '@brine/fileserver';
import { EXPLAIN_PARAMS, explainPillar } from '@brine/pillar';
import { type Args, CommandError, type Context, defineFunction, InvocationError, param } from '@brine/plugin';
import { Dict, Tuple, truthy, typeName, type Value } from '@brine/values';
import { loadYaml } from '@brine/yaml';
import { filterBy } from '../grains/filter-by.ts';
import { freshPillar, item } from './lookup.ts';
import { maskUnless } from './masking.ts';
import { pillarOverride } from './override.ts';

const params = {
  args: param.rest(),
  pillar: param.value(null),
  pillar_enc: param.text(null),
  pillarenv: param.text(null),
  saltenv: param.text(null),
  unmask: param.flag(null),
};

function compileItems(context: Context, args: Args<typeof params>): Dict {
  const { pillarenv, saltenv, unmask } = args;
  if (args.args.length > 0) {
    return item.invoke(context, args.args, new Dict(Object.entries({ pillarenv, saltenv, unmask }))) as Dict;
  }
  const masksByDefault = truthy(context.opts.get('pillar_mask_output') ?? true);
  const pillar = freshPillar(context, args, pillarOverride(context, args));
  return maskUnless(unmask ?? (masksByDefault ? null : true), context, pillar) as Dict;
}

export const items = defineFunction({
  name: 'pillar.items',
  aliases: ['pillar.data'],
  doc: "Compiles the minion's pillar anew and gives it, with `pillar` merged over it. Outside templates, values are masked unless `unmask` is set or the `pillar_mask_output` option is off. With keys, it acts as `pillar.item`.",
  params,
  run: compileItems,
});

export const ext = defineFunction({
  name: 'pillar.ext',
  doc: "Compiles the minion's pillar with one more entry of `ext_pillar`, which the master's `on_demand_ext_pillar` must allow.",
  params: { external: param.value(), pillar: param.dict(null), unmask: param.flag(null) },
  run(context, { external, pillar, unmask }) {
    const entry = typeof external === 'string' ? loadYaml(external) : external;
    if (!(entry instanceof Dict))
      throw new InvocationError("'external' must be a dictionary, as an entry of ext_pillar is");
    return maskUnless(unmask, context, context.minion.compilePillar({ ext: entry, override: pillar }));
  },
});

export const explain = defineFunction({
  name: 'pillar.explain',
  doc: 'Names the file and line that set each value at or below a key, and those that it overrode.',
  params: { key: param.text(), ...EXPLAIN_PARAMS },
  outputter: 'explain',
  run: (context, { key, ...args }) => explainPillar(context, key, args),
});

export const ls = defineFunction({
  name: 'pillar.ls',
  doc: 'Lists the top-level keys of what `pillar.items` gives.',
  params,
  run: (context, args) => compileItems(context, args).keys(),
});

export const obfuscate = defineFunction({
  name: 'pillar.obfuscate',
  doc: 'Gives the shape of what `pillar.items` gives, with the name of its type in place of each value.',
  params,
  run: (context, args) => typeNames(compileItems(context, args)),
});

function typeNames(value: Value): Value {
  if (value instanceof Dict) return new Dict([...value].map(([key, member]) => [key, typeNames(member)]));
  if (value instanceof Tuple) return new Tuple(value.items.map(typeNames));
  return Array.isArray(value) ? value.map(typeNames) : `<${typeName(value)}>`;
}

export const filterByPillar = defineFunction({
  name: 'pillar.filter_by',
  doc: 'Chooses an entry of `lookup_dict` by the pillar value at a path, as `grains.filter_by` does by a grain.',
  params: {
    lookup_dict: param.dict(),
    pillar: param.value(),
    merge: param.value(null),
    default: param.value('default'),
    base: param.value(null),
  },
  run: (context, args) => filterBy(context.pillar, { ...args, key: args.pillar }),
});

export const fileExists = defineFunction({
  name: 'pillar.file_exists',
  doc: 'Tells whether a file exists under `pillar_roots`, in one environment or in any. It is meant for pillar templates, which render where those roots are.',
  params: { path: param.text(), saltenv: param.text(null) },
  run({ opts }, { path, saltenv }) {
    if (!truthy(opts.get('pillar_roots'))) {
      throw new CommandError('No pillar_roots found. Are you running this on the master?');
    }
    const files = localFileClient(opts, 'pillar_roots');
    return (saltenv ? [saltenv] : files.environments()).some((name) => files.fetch(path, name) !== undefined);
  },
});
