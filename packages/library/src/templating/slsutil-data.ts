import { CommandError, type Context, defineFunction, param } from '@brine/plugin';
import { SERIALIZERS, type Serializer } from '@brine/render';
import { Dict, deepUpdate, didYouMean, merge, PyError, str, toBytes, type Value } from '@brine/values';
import { dataParam } from './params.ts';

/** Salt's `dictupdate.update`, which changes `target`. */
export function updateInPlace(target: Value, source: Value, mergeLists: boolean, recursive = true): Dict {
  if (!(target instanceof Dict && source instanceof Dict)) {
    throw new PyError('TypeError', 'Cannot update using non-dict types in dictupdate.update()');
  }
  return recursive ? deepUpdate(target, source, mergeLists) : target.update(source);
}

const update = defineFunction({
  name: 'slsutil.update',
  doc: 'Merges `upd` into `dest`, changing `dest`, and returns it.',
  params: {
    dest: param.value(),
    upd: param.value(),
    recursive_update: param.flag(true),
    merge_lists: param.flag(false),
  },
  run: (_, args) => updateInPlace(args.dest, args.upd, args.merge_lists, args.recursive_update),
});

const mergeParams = { strategy: param.text('smart'), renderer: param.text('yaml'), merge_lists: param.flag(false) };

interface MergeOptions {
  readonly strategy: string;
  readonly renderer: string;
  readonly merge_lists: boolean;
}

function mergeEach(context: Context, first: Dict, rest: readonly Value[], options: MergeOptions): Dict {
  let { strategy } = options;
  if (strategy === 'smart' && /^yamlex_|(?:^|\|)yamlex$/.test(options.renderer)) strategy = 'aggregate';
  if (!['smart', 'recurse', 'overwrite', 'list', 'none', 'aggregate'].includes(strategy)) {
    context.warn(`Unknown merging strategy '${strategy}', fallback to recurse`);
    strategy = 'none';
  }
  return rest.reduce((base: Dict, overlay) => {
    if (!(overlay instanceof Dict)) return updateInPlace(base, overlay, false);
    return strategy === 'aggregate' ? aggregate(base, overlay) : merge(base, overlay, strategy, options.merge_lists);
  }, first);
}

/** Without yamlex's `!aggregate` tags, this strategy joins only the top level. */
function aggregate(base: Dict, overlay: Dict): Dict {
  return base.copy().update(overlay);
}

const mergeTwo = defineFunction({
  name: 'slsutil.merge',
  doc: 'Merges two dictionaries into a new one, by the strategy `recurse`, `overwrite`, `list`, `aggregate` or `none`.',
  params: { obj_a: param.dict(), obj_b: param.value(), ...mergeParams },
  run: (context, args) => mergeEach(context, args.obj_a, [args.obj_b], args),
});

const mergeAll = defineFunction({
  name: 'slsutil.merge_all',
  doc: 'Merges a list of dictionaries in order, as `slsutil.merge` does.',
  params: { lst: param.list(), ...mergeParams },
  run: (context, args) => mergeEach(context, new Dict(), args.lst, args),
});

function serializerNamed(name: string): Serializer {
  const serializer = SERIALIZERS.get(name);
  if (serializer) return serializer;
  throw new CommandError(`Serializer '${name}' not found.${didYouMean(name, SERIALIZERS.keys())}`);
}

function withoutInternals(kwargs: Dict): Dict {
  return new Dict([...kwargs].filter(([key]) => !str(key).startsWith('__')));
}

const serialize = defineFunction({
  name: 'slsutil.serialize',
  doc: 'Writes data as `yaml`, `json`, `toml`, `configparser`, `keyvalue` or `python`. Keywords go to the serializer.',
  params: { serializer: param.text(), obj: param.value(), mod_kwargs: param.keywords() },
  run: (_, args) => serializerNamed(args.serializer).serialize(args.obj, withoutInternals(args.mod_kwargs)),
});

const deserialize = defineFunction({
  name: 'slsutil.deserialize',
  doc: 'Reads text in one of the formats of `slsutil.serialize`.',
  params: { serializer: param.text(), stream_or_string: dataParam(), mod_kwargs: param.keywords() },
  run(_, args) {
    const serializer = serializerNamed(args.serializer);
    if (!serializer.deserialize)
      throw new CommandError(`Serializer '${args.serializer}' does not implement deserialize.`);
    return serializer.deserialize(toBytes(args.stream_or_string).toString(), withoutInternals(args.mod_kwargs));
  },
});

export const dataFunctions = [update, mergeTwo, mergeAll, serialize, deserialize];
