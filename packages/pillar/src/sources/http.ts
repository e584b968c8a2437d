import { type Args, type Context, param } from '@brine/plugin';
import { Dict, dict, parseJson, str, toBytes, traverse, truthy, type Value } from '@brine/values';
import { loadYaml } from '@brine/yaml';
import { defineSource, SourceFailure } from '../source.ts';

const params = {
  url: param.text(),
  with_grains: param.flag(false),
  header_dict: param.dict(null),
  auth: param.texts(null),
  username: param.text(null),
  password: param.text(null),
  namespace: param.text(null),
};

export const httpSources = Object.entries({ http_json: parseJson, http_yaml: loadYaml }).map(([name, parse]) =>
  defineSource(name, params, (context, args, { minionId }) => {
    const data = parse(download(context, args, minionId), 'the response');
    return args.namespace ? new Dict([[args.namespace, data]]) : data;
  }),
);

function download(context: Context, args: Args<typeof params>, minionId: string): string {
  const { header_dict, auth, username, password } = args;
  const url = args.url.replace(args.with_grains ? /%s|<(.*?)>/g : /%s/g, (mark, grain) =>
    encodePart(mark === '%s' ? minionId : grainOf(context, grain)),
  );
  const result = context.call('http.query', [url], dict({ header_dict, auth, username, password })) as Dict;
  if (result.has('error')) throw new SourceFailure(str(result.get('error') as Value));
  return toBytes(result.get('body') as string).toString();
}

function grainOf({ grains }: Context, name: string): string {
  const value = traverse(grains, name);
  if (value === undefined || !truthy(value)) throw new SourceFailure(`the minion has no grain '${name}'`);
  return str(value);
}

/** A minion chooses its grains, and must not steer the request to another minion's data. */
function encodePart(text: string): string {
  const steps = text.split('/');
  if (steps.some((step) => step === '.' || step === '..')) throw new SourceFailure('a grain would lead up the path');
  return steps.map(encodeURIComponent).join('/');
}
