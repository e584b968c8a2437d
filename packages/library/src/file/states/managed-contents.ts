import { type Context, StateFailure } from '@brine/plugin';
import { sequenceItems, splitLines, str, textOrBytes, toBytes, traverse, truthy, type Value } from '@brine/values';
import { decodeText, encodeText } from '../encodings.ts';
import { renderContents, type Template } from '../templates.ts';
import type { ManagedArgs } from './managed-params.ts';

const ORIGINS = ['contents', 'contents_pillar', 'contents_grains'] as const;
const ANY_ORIGIN = "'contents', 'contents_pillar', or 'contents_grains'";

/** Which of the `contents` arguments is in use. Fails if they, `source` and `mode` contradict each other. */
export function contentsOrigin(args: ManagedArgs): (typeof ORIGINS)[number] | undefined {
  const [origin, another] = ORIGINS.filter((key) => args[key] !== null);
  if (origin && truthy(args.source))
    throw new StateFailure(`'source' cannot be used in combination with ${ANY_ORIGIN}`);
  if (origin && args.mode === 'keep')
    throw new StateFailure(`Mode preservation cannot be used in combination with ${ANY_ORIGIN}`);
  if (another) throw new StateFailure("Only one of 'contents', 'contents_pillar', and 'contents_grains' is permitted");
  return origin;
}

/** The bytes that a `contents` argument stands for; undefined if there is none. */
export function inlineContents(
  context: Context,
  args: ManagedArgs,
  template: Template | undefined,
): Buffer | undefined {
  const origin = contentsOrigin(args);
  if (!origin) return undefined;
  const given = origin === 'contents' ? args.contents : lookUp(context, args, origin);
  if (!args.allow_empty && !truthy(given)) {
    const label = origin === 'contents' ? "'contents'" : `${origin} ${str(args[origin])}`;
    const remedy = 'Set allow_empty to True to allow the managed file to be empty.';
    throw new StateFailure(`${label} value would result in empty contents. ${remedy}`);
  }
  if (given === null) return undefined;
  const decode = (bytes: Uint8Array) =>
    args.encoding ? decodeText(toBytes(bytes), args.encoding) : textOrBytes(bytes);
  const value = given instanceof Uint8Array ? decode(given) : given;
  const subject = 'Contents specified by contents/contents_pillar/contents_grains';
  if (value instanceof Uint8Array) {
    if (!template) return toBytes(value);
    throw new StateFailure(
      `${subject} appears to be binary data, and as will not be able to be treated as a Jinja template.`,
    );
  }
  const parts = sequenceItems(value) ?? [value];
  if (parts.length === 0) {
    throw new StateFailure(
      `${subject} is not a string or list of strings, and is not binary data. SLS is likely malformed.`,
    );
  }
  const lines = parts
    .flatMap((part) => splitLines(str(part)))
    .map((line) => `${line}\n`)
    .join('');
  const text = args.contents_newline ? lines : lines.replace(/(?<!\n)\n+$/, '');
  return encodeText(
    template ? renderContents(context, text, template) : text,
    args.encoding ?? 'utf-8',
    args.encoding_errors,
  );
}

function lookUp(context: Context, args: ManagedArgs, origin: 'contents_pillar' | 'contents_grains'): Value {
  const [data, kind] = origin === 'contents_pillar' ? [context.pillar, 'Pillar'] : [context.grains, 'Grain'];
  const find = (key: Value): Value => {
    const found = traverse(data, key, args.contents_delimiter);
    if (found === undefined) throw new StateFailure(`${kind} ${str(key)} does not exist`);
    return found;
  };
  const keys = sequenceItems(args[origin]);
  return keys ? keys.map((key) => str(find(key))).join('\n') : find(args[origin]);
}
