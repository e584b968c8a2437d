import { isUtf8 } from 'node:buffer';
import { parseSaltUrl } from '@brine/fileserver';
import { readTextOrBytes } from '@brine/host';
import { type Context, StateFailure } from '@brine/plugin';
import { Dict, truthy, type Value } from '@brine/values';
import { isBinary } from './content.ts';

export interface Template {
  readonly engine: string;
  readonly saltenv: string;
  readonly variables: Dict;
}

/** A state's `defaults` with its `context` over them. */
export function templateVariables(args: { readonly defaults: Value; readonly context: Value }): Dict {
  if (args.context !== null && !(args.context instanceof Dict))
    throw new StateFailure('Context must be formed as a dict');
  if (truthy(args.defaults) && !(args.defaults instanceof Dict))
    throw new StateFailure('Defaults must be formed as a dict');
  return new Dict(args.defaults instanceof Dict ? args.defaults : undefined).update(args.context ?? []);
}

/** Renders the file at `localPath`, which came from `url`. A binary file passes through. */
export function renderSource(
  context: Context,
  url: string,
  localPath: string,
  { engine, saltenv, variables }: Template,
): Buffer {
  const saltUrl = parseSaltUrl(url);
  const source = (saltUrl && context.files.read?.(localPath)) ?? readTextOrBytes(localPath);
  if (typeof source !== 'string' && !isUtf8(source) && isBinary(source)) return source;
  const path = saltUrl?.path ?? localPath;
  return Buffer.from(context.renderer.renderText({ source, path, localPath, saltenv, variables }, engine));
}

export function renderContents(context: Context, source: string, { engine, saltenv, variables }: Template): string {
  return context.renderer.renderText({ source, saltenv, variables }, engine);
}
