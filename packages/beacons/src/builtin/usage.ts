// How full memory, swap and filesystems are.
import { statfs } from 'node:fs/promises';
import { errorMessage, type Logger } from '@brine/host';
import { type Dict, dict, Float, repr, roundFloat, str, type Value } from '@brine/values';
import type { DaemonBeacon } from '../beacon.ts';
import { must, strayKeys } from '../entry.ts';
import { daemonPattern, figureOf, isFigure, procText, regexFault } from './figures.ts';

const percentOf = (used: number, whole: number): number => (whole > 0 ? roundFloat((used / whole) * 100, 1) : 0);

function limitFault(module: string, key: string, limit: Value): string | undefined {
  return isFigure(limit) ? undefined : must(module, `give ${key} a percentage, not ${repr(limit)}`);
}

function memoryBeacon(module: string, totalLabel: string, freeLabel: string): DaemonBeacon {
  return {
    fault: (settings) =>
      settings.has('percent')
        ? limitFault(module, 'percent', settings.get('percent') ?? null)
        : `Configuration for ${module} beacon requires percent.`,
    warnings: (settings) => strayKeys(settings, 'percent'),
    open: (settings) => ({
      async poll() {
        const text = procText('meminfo');
        const size = (label: string): number => Number(new RegExp(`^${label}: *(\\d+)`, 'm').exec(text)?.[1] ?? 0);
        const percent = percentOf(size(totalLabel) - size(freeLabel), size(totalLabel));
        return percent >= figureOf(settings.get('percent')) ? [dict({ [module]: new Float(percent) })] : [];
      },
    }),
  };
}

export const memusage = memoryBeacon('memusage', 'MemTotal', 'MemAvailable');
export const swapusage = memoryBeacon('swapusage', 'SwapTotal', 'SwapFree');

function mountPoints(): string[] {
  const unescaped = (field: string): string =>
    field.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8)));
  return [...new Set(procText('self/mounts').match(/(?<=^\S* )\S+/gm))].map(unescaped);
}

async function fullness(mount: string, log: Logger): Promise<number | undefined> {
  try {
    const { blocks, bfree, bavail } = await statfs(mount);
    return percentOf(blocks - bfree, blocks - bfree + bavail);
  } catch (error) {
    log.debug(`The diskusage beacon cannot measure ${mount}: ${errorMessage(error)}`);
    return undefined;
  }
}

/** A flag is an option that was meant for another beacon, and no limit. */
const isFlag = ([, value]: [Value, Value]): boolean => typeof value === 'boolean';
const limitsOf = (settings: Dict): [Value, Value][] => [...settings].filter((pair) => !isFlag(pair));

export const diskusage: DaemonBeacon = {
  fault: (settings) =>
    limitsOf(settings)
      .map(([mount, limit]) => regexFault(str(mount)) ?? limitFault('diskusage', str(mount), limit))
      .find(Boolean),
  warnings: (settings) => strayKeys(settings, ...limitsOf(settings).map(([mount]) => str(mount))),
  open(settings, { log }) {
    const rules = limitsOf(settings).map(([pattern, limit]) => ({
      matching: daemonPattern(str(pattern).replace(/\$?$/, '$$'), 'match', log),
      limit: figureOf(limit),
    }));
    return {
      async poll() {
        const [mounts, events] = [mountPoints(), [] as Dict[]];
        for (const { matching, limit } of rules) {
          for (const mount of matching(mounts)) {
            const percent = await fullness(mount, log);
            if (percent !== undefined && percent >= limit) events.push(dict({ diskusage: new Float(percent), mount }));
          }
        }
        return events;
      },
    };
  },
};
