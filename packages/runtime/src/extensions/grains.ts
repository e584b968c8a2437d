import { collectGrains } from '@brine/grains';
import { errorMessage, type Logger } from '@brine/host';
import { extensionFiles } from '@brine/plugin';
import { Dict, dict } from '@brine/values';
import { openJob } from '../job-setting.ts';
import { localJob } from '../jobs.ts';

export function hasCustomGrains(opts: Dict): boolean {
  return extensionFiles(opts, 'grains').length > 0;
}

/** Grains, with those of `_grains`. This runs users' code, so it is not for a daemon. */
export function collectAllGrains(opts: Dict, log: Logger): Dict {
  if (!hasCustomGrains(opts)) return collectGrains(opts, log);
  return collectGrains(opts, log, function* (grains) {
    const context = openJob({ opts, grains, pillar: new Dict() }, localJob({ fun: 'grains.items' }), log);
    for (const name of context.extensions.names('grains')) {
      const found = context.extensions.find('grains', name);
      const offered = [...dict({ grains, proxy: null })].filter(([key]) =>
        Object.hasOwn(found?.params ?? {}, `${key}`),
      );
      try {
        const more = found?.invoke(context, [], new Dict(offered));
        if (more instanceof Dict) yield more;
      } catch (error) {
        log.error(`The grains of ${name} are left out: ${errorMessage(error)}`);
      }
    }
  });
}
