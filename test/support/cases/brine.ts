import { dirname } from 'node:path';
import { loadMinionConfig } from '@brine/config';
import { Logger } from '@brine/host';
import { openLocalMinion } from '@brine/runtime';
import type { Dict, Value } from '@brine/values';
import { decode, type EncodedFields, encode } from './encoding.ts';
import { UNPLANNED_CASES } from './not-deterministic.ts';
import { planAhead } from './plans.ts';
import type { Minion } from './run.ts';

/** Brine, in this process. Set CASE_LOG=1 to see its log. */
export const openBrine = (configDir: string): Minion => open(configDir, undefined);

/** As `openBrine`, with a plan before each run of states. It must leave `disk`, by default the case's folder, alone. */
export function openPlanningBrine(configDir: string, caseName = '', disk = dirname(configDir)): Minion {
  return open(configDir, UNPLANNED_CASES.has(caseName) ? undefined : disk);
}

function open(configDir: string, disk: string | undefined): Minion {
  const log = new Logger(({ level, message }) => {
    if (SHOW_LOG || message.includes('failed unexpectedly')) console.error(`[${level}] ${message}`);
  });
  const minion = openLocalMinion({ opts: loadMinionConfig({ configDir }).opts, log });
  return {
    async call({ name, args, kwargs }): Promise<EncodedFields> {
      const call = [name, decode(args) as Value[], decode(kwargs) as Dict] as const;
      const check = disk === undefined ? undefined : planAhead(minion, ...call, disk);
      const { value, retcode, error } = minion.run(...call);
      const faults = check?.(value) ?? [];
      const record: EncodedFields = error
        ? { raised: `${error.kind}: ${error.message}` }
        : { return: encode(value), retcode };
      return faults.length > 0 ? { ...record, plan_faults: faults } : record;
    },
    close() {},
  };
}

const SHOW_LOG = Boolean(process.env.CASE_LOG);
