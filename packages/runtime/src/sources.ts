import type { PillarRequest } from '@brine/plugin';
import { type Dict, dict } from '@brine/values';
import type { MinionData } from './context.ts';

/** Whether state and pillar trees are on this host rather than on a master. */
export function usesLocalFiles(opts: Dict): boolean {
  return opts.get('file_client') === 'local';
}

/** The load of a `_pillar` request. */
export function pillarLoad({ opts, grains }: Pick<MinionData, 'opts' | 'grains'>, request: PillarRequest = {}): Dict {
  return dict({
    grains,
    saltenv: request.saltenv ?? opts.get('saltenv') ?? null,
    pillarenv: request.pillarenv ?? opts.get('pillarenv') ?? null,
    pillar_override: request.override ?? {},
    extra_minion_data: {},
    ver: '2',
  });
}
