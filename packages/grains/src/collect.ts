import { errorMessage, type Logger } from '@brine/host';
import { Dict, deepCopy, deepUpdate, dict, dictAt } from '@brine/values';
import { distributionGrains } from './distribution.ts';
import { bootGrains, cpuGrains, firmwareGrains, gpuGrains, memoryGrains, storageGrains } from './hardware.ts';
import { interfaceGrains } from './interfaces.ts';
import { localeGrains } from './locale.ts';
import { nameGrains, resolverGrains } from './names.ts';
import { hostProbe, type Probe } from './probe.ts';
import { minionGrains } from './process.ts';
import { isBlacklisted, readGrainsFile } from './static.ts';
import { isChrooted, kernelGrains, packageArchitecture, serviceGrains } from './system.ts';
import { virtualGrains } from './virtual.ts';

/** The host's grains, overridden by `custom`, the grains file and then the `grains` option. Nothing waits on the network. */
export function collectGrains(opts: Dict, log: Logger, custom?: (soFar: Dict) => Iterable<Dict>): Dict {
  const grains = coreGrains(opts, hostProbe());
  const merge = (more: Dict): unknown =>
    opts.get('grains_deep_merge') === true ? deepUpdate(grains, more) : grains.update(more);
  for (const more of custom?.(grains) ?? []) merge(more);
  try {
    merge(readGrainsFile(opts));
  } catch (error) {
    // The minion must stay reachable, so that the file can be mended from afar.
    log.error(`The grains file is not used: ${errorMessage(error)}`);
  }
  for (const name of grains.keys()) if (isBlacklisted(opts, name)) grains.delete(name);
  return grains.update(deepCopy(dictAt(opts, 'grains') ?? new Dict()));
}

function coreGrains(opts: Dict, probe: Probe): Dict {
  const distribution = distributionGrains(probe);
  const firmware = firmwareGrains(probe);
  return dict({
    ...minionGrains(opts),
    ...nameGrains(),
    ...resolverGrains(probe),
    ...interfaceGrains(probe),
    ...localeGrains(probe, process.env),
    ...kernelGrains(probe),
    ...serviceGrains(probe),
    ...distribution,
    osarch: packageArchitecture(probe, distribution.os_family),
    ...cpuGrains(probe),
    ...gpuGrains(probe, opts.get('enable_gpu_grains') !== false && opts.get('enable_lspci') !== false),
    ...memoryGrains(probe),
    ...firmware,
    ...virtualGrains(probe, firmware, isChrooted()),
    ...storageGrains(probe),
    ...bootGrains(probe),
  });
}
