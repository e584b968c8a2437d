import { posix } from 'node:path';
import type { Context, RenderRequest } from '@brine/plugin';
import { Dict, deepCopy, dict, textAt } from '@brine/values';
import { overseerOf } from '../overseer.ts';
import type { RenderTask } from '../stage.ts';
import { SaltFunctions } from './salt-functions.ts';

/** Everything that Salt gives a template. */
export function templateVariables({ context, request, makesData }: RenderTask): Dict {
  const grains = ownCopy(context, templateCopies, context.grains);
  const pillar = makesData ? ownCopy(context, slsCopies, context.pillar) : context.pillar;
  const opts = ownCopy(context, makesData ? slsCopies : templateCopies, context.opts);
  opts.set('grains', grains).set('pillar', pillar);
  const variables = dict({
    salt: new SaltFunctions(context),
    grains,
    opts,
    pillar,
    saltenv: request.saltenv,
    sls: request.sls ?? (makesData ? '' : undefined),
    proxy: makesData ? {} : undefined,
  }).update(request.variables ?? []);
  const sls = textAt(variables, 'sls');
  for (const [name, value] of sls === undefined ? [] : slsVariables(sls, request, makesData)) {
    if (!variables.has(name)) variables.set(name, value);
  }
  return variables;
}

// In Salt, what a template changes in `grains`, `opts` or an SLS's `pillar` lasts for the job's later templates, but
// functions such as `pillar.get` never see it. File templates alone share `pillar` with the functions.
const slsCopies = (): WeakMap<Dict, Dict> => new WeakMap();
const templateCopies = (): WeakMap<Dict, Dict> => new WeakMap();

function ownCopy(context: Context, slot: typeof slsCopies, original: Dict): Dict {
  const overseen = overseerOf(context)?.copyFor(slot === slsCopies ? 'sls' : 'all', original);
  if (overseen) return overseen;
  const copies = context.scratch(slot);
  const copy = copies.get(original) ?? deepCopy(original);
  copies.set(original, copy);
  return copy;
}

function slsVariables(sls: string, { path = ':string:', localPath = path }: RenderRequest, hasFile: boolean): Dict {
  const stem = sls.replaceAll('.', '/').replace(/\/+$/, '');
  if (!hasFile) return slsPaths(stem);
  const tplfile =
    sls === '' ? posix.basename(path) : [`${stem}.sls`, `${stem}/init.sls`].find((name) => path.endsWith(name));
  if (tplfile === undefined) return dict({ tplpath: localPath, tplfile: sls, tpldir: posix.dirname(sls) });
  const folder = tplfile.slice(0, Math.max(0, tplfile.lastIndexOf('/')));
  const tpldot = folder.replaceAll('/', '.');
  return dict({ tplpath: localPath, tplfile, tpldir: folder || '.', tpldot }).update(slsPaths(folder));
}

function slsPaths(slspath: string): Dict {
  return new Dict([
    ['slspath', slspath],
    ['slsdotpath', slspath.replaceAll('/', '.')],
    ['slscolonpath', slspath.replaceAll('/', ':')],
    ['sls_path', slspath.replaceAll('/', '_')],
  ]);
}
