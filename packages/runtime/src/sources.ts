import { defaultOptions } from '@brine/config';
import type { PillarQuestion, PillarRequest } from '@brine/plugin';
import { Dict, deepCopy, deepUpdate, dict, textsAt, traverse, type Value } from '@brine/values';
import type { MinionData } from './context.ts';

/** Whether state and pillar trees are on this host rather than on a master. */
export function usesLocalFiles(opts: Dict): boolean {
  return opts.get('file_client') === 'local';
}

/** A copy of a daemon's options with which functions can run. A master's become those of a masterless minion. */
export function asMinionOptions(opts: Dict): Dict {
  const copy = defaultOptions('minion').update(deepCopy(opts));
  return opts.get('__role') === 'master' ? copy.set('file_client', 'local') : copy;
}

function questionLoad({ key, delimiter, unmask, secretPaths }: PillarQuestion): Dict {
  return dict({ key, delimiter, unmask, secret_pillar: secretPaths });
}

/** The load of a `_pillar` request. */
export function pillarLoad({ opts, grains }: Pick<MinionData, 'opts' | 'grains'>, request: PillarRequest = {}): Dict {
  return dict({
    grains,
    saltenv: request.saltenv ?? opts.get('saltenv') ?? null,
    pillarenv: request.pillarenv ?? opts.get('pillarenv') ?? null,
    pillar_override: request.override ?? {},
    extra_minion_data: extraMinionData(opts),
    ext: request.ext ?? undefined,
    explain: request.explain && questionLoad(request.explain),
    ver: '2',
  });
}

/** The options that `pass_to_ext_pillars` names, each under its path. */
function extraMinionData(opts: Dict): Dict {
  const data = new Dict();
  for (const path of textsAt(opts, 'pass_to_ext_pillars')) {
    const value = traverse(opts, path);
    if (value === undefined) continue;
    const nested = path.split(':').reduceRight<Value>((inner, key) => new Dict([[key, inner]]), deepCopy(value));
    deepUpdate(data, nested as Dict, true);
  }
  return data;
}
