import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { statIfExists } from '@brine/host';
import { Environment, type TemplateSource } from '@brine/jinja';
import { CommandError, type Context } from '@brine/plugin';
import type { Dict } from '@brine/values';
import { overseerOf } from '../overseer.ts';
import { whileRendering } from '../rendering.ts';
import { decodeSource } from '../source.ts';
import { saltDialect } from './dialect.ts';
import { SaltFunctions } from './salt-functions.ts';

/**
 * Renders a template of a folder on this host, as PillarStack does: with `__salt__` and the given variables alone,
 * no Jinja options, and nothing for what is undefined.
 */
export function renderInFolder(context: Context, folder: string, name: string, variables: Dict): string {
  const load = (path: string): TemplateSource | undefined => {
    const file = join(folder, path);
    if (path.split('/').includes('..') || !statIfExists(file)?.isFile()) return undefined;
    return { source: decodeSource(readFileSync(file), file), file };
  };
  const template = load(name);
  if (!template) throw new CommandError(`${name} is not a file within ${folder}`);
  const globals = variables.copy().set('__salt__', new SaltFunctions(context));
  const dialect = overseerOf(context)?.dialect ?? saltDialect();
  const environment = new Environment(dialect, { strict: false, loader: { load }, globals, host: context });
  return whileRendering(context, () => environment.render(template)).text;
}
