import { readFileSync } from 'node:fs';
import { errorMessage } from '@brine/host';
import { type Args, param, type StateContext, StateFailure, succeeded } from '@brine/plugin';
import { SERIALIZERS, type Serializer } from '@brine/render';
import { Dict, dict, equals, merge, sequenceItems, Tuple, traverse, truthy, type Value } from '@brine/values';
import { accessOf, accountParam, modeParam } from '../access.ts';
import { HIDDEN_DIFF } from '../content.ts';
import { defineFileState, failUnlessAbsolute, pathParam } from '../define.ts';
import { decodeText, encodeText } from '../encodings.ts';
import { isExpected } from '../errors.ts';
import { planFile } from '../file-plan.ts';
import { isFile } from '../paths.ts';

const params = {
  name: pathParam,
  dataset: param.value(null),
  dataset_pillar: param.text(null),
  user: accountParam(null),
  group: accountParam(null),
  mode: modeParam(),
  backup: param.value(''),
  makedirs: param.flag(false),
  show_changes: param.flag(true),
  create: param.flag(true),
  merge_if_exists: param.flag(false),
  encoding: param.text(null),
  encoding_errors: param.text('strict'),
  serializer: param.text(null),
  serializer_opts: param.value(null),
  deserializer_opts: param.value(null),
  check_cmd: param.texts(null),
  tmp_dir: param.text(null),
  tmp_ext: param.text(''),
  kwargs: param.ignoredKeywords(),
  formatter: param.text(null),
};
type SerializeArgs = Args<typeof params>;

/** Options come as a dict, or as a list of dicts. */
function readOptions(options: Value, argument: string): Dict {
  const parts = truthy(options) ? (sequenceItems(options) ?? [options]) : [];
  if (!parts.every((part) => part instanceof Dict))
    throw new StateFailure(`'${argument}' must be a list of 'name: value' items`);
  return new Dict(parts.flatMap((part) => [...part]));
}

function defaultOptions(format: string, keepUnicode: boolean): Dict {
  if (format === 'yaml') return dict({ default_flow_style: false, allow_unicode: keepUnicode || undefined });
  if (format !== 'json') return new Dict();
  return dict({
    indent: 2,
    separators: new Tuple([',', ': ']),
    sort_keys: true,
    ensure_ascii: keepUnicode ? false : undefined,
  });
}

function datasetOf(context: StateContext, { dataset, dataset_pillar }: SerializeArgs): Value {
  if (truthy(dataset) && dataset_pillar)
    throw new StateFailure("Only one of 'dataset' and 'dataset_pillar' is permitted");
  const data = dataset_pillar ? traverse(context.pillar, dataset_pillar) : dataset;
  if (data === undefined) throw new StateFailure(`Pillar ${dataset_pillar} does not exist`);
  if (data === null) throw new StateFailure("Neither 'dataset' nor 'dataset_pillar' was defined");
  return data;
}

/** The data that is to be merged into; null if there is none. */
function existingData(context: StateContext, args: SerializeArgs, format: string, { deserialize }: Serializer): Value {
  if (!args.merge_if_exists && truthy(args.deserializer_opts)) {
    context.warn("The 'deserializer_opts' option is ignored unless merge_if_exists is set to True.");
  }
  if (!args.merge_if_exists || !isFile(args.name)) return null;
  if (!deserialize) throw new StateFailure(`merge_if_exists is not supported for the ${format} serializer`);
  const options = readOptions(args.deserializer_opts, 'deserializer_opts');
  try {
    return deserialize(decodeText(readFileSync(args.name), args.encoding ?? 'utf-8'), options, args.name);
  } catch (error) {
    // No excerpt, since the file may hold secrets.
    throw isExpected(error) ? new StateFailure(`Failed to deserialize existing data: ${errorMessage(error)}`) : error;
  }
}

/** The new and the old value of each key that a merge changed. */
function mergeChanges(old: Dict, merged: Dict): Dict {
  const changed = [...merged].filter(([key, value]) => !old.has(key) || !equals(old.get(key) as Value, value));
  return new Dict(
    changed.map(([key, value]) => {
      const before = old.has(key) ? (old.get(key) as Value) : '<_null_>';
      return [
        key,
        before instanceof Dict && value instanceof Dict
          ? mergeChanges(before, value)
          : dict({ new: value, old: before }),
      ];
    }),
  );
}

/** The bytes to write, which are undefined if a merge adds nothing, and what a merge changes. */
function serialized(context: StateContext, args: SerializeArgs): { content?: Buffer; merged?: Dict } {
  if (args.serializer && args.formatter) throw new StateFailure('Only one of serializer and formatter are allowed');
  const dataset = datasetOf(context, args);
  const format = (args.serializer ?? args.formatter ?? 'yaml').toLowerCase();
  const serializer = SERIALIZERS.get(format);
  if (!serializer) {
    const why = 'It either does not exist or its prerequisites are not installed.';
    throw new StateFailure(`The ${format} serializer could not be found. ${why}`);
  }
  const options = defaultOptions(format, args.encoding !== null).update(
    readOptions(args.serializer_opts, 'serializer_opts'),
  );
  const encode = (data: Value) =>
    encodeText(`${serializer.serialize(data, options)}\n`, args.encoding ?? 'utf-8', args.encoding_errors);
  const old = existingData(context, args, format, serializer);
  if (old === null) return { content: encode(dataset) };
  if (!(old instanceof Dict && dataset instanceof Dict))
    throw new StateFailure('merge_if_exists needs a dictionary, both in the file and as the dataset');
  const data = merge(old, dataset, 'recurse');
  return equals(old, data) ? {} : { content: encode(data), merged: mergeChanges(old, data) };
}

export const serialize = defineFileState({
  name: 'file.serialize',
  doc: 'Keeps a file that holds data as YAML, JSON or another format, and can merge into what it holds already.',
  params,
  resultOrder: ['changes', 'comment', 'name', 'result'],
  plan(context, args) {
    const { name, makedirs, backup, show_changes: showChanges } = args;
    if (!args.create && !isFile(name)) return succeeded(`File ${name} is not present and is not set for creation`);
    failUnlessAbsolute(name);
    const { content, merged } = serialized(context, args);
    const check = { commands: args.check_cmd ?? [], folder: args.tmp_dir, suffix: args.tmp_ext };
    const file = planFile(context, {
      name,
      content,
      access: accessOf(args),
      followLinks: true,
      makedirs,
      backup,
      showChanges,
      check,
    });
    if (file.changes.size === 0)
      return succeeded(`${context.test || !content ? 'The file' : 'File'} ${name} is in the correct state`);
    const mergeDiff = dict({ diff: showChanges ? merged : undefined });
    return {
      comment: `Dataset will be serialized and stored into ${name}`,
      changes: file.changes.update(showChanges ? mergeDiff : dict({ diff: HIDDEN_DIFF })),
      foresee: () => {
        const seen = file.foresee();
        return { ...seen, changes: (seen.changes as Dict).update(mergeDiff) };
      },
      apply() {
        const outcome = file.apply();
        if (outcome.changes instanceof Dict) outcome.changes.update(mergeDiff);
        return outcome;
      },
    };
  },
});
