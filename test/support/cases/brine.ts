import { loadMinionConfig } from '@brine/config';
import { Logger } from '@brine/host';
import { openLocalMinion } from '@brine/runtime';
import type { Dict, Value } from '@brine/values';
import { decode, type EncodedFields, encode } from './encoding.ts';
import type { Minion } from './run.ts';

/** Brine, in this process. Set CASE_LOG=1 to see its log. */
export function openBrine(configDir: string): Minion {
  const log = new Logger(({ level, message }) => {
    if (SHOW_LOG || message.includes('failed unexpectedly')) console.error(`[${level}] ${message}`);
  });
  const minion = openLocalMinion({ opts: loadMinionConfig({ configDir }).opts, log });
  return {
    async call({ name, args, kwargs }): Promise<EncodedFields> {
      const { value, retcode, error } = minion.run(name, decode(args) as Value[], decode(kwargs) as Dict);
      return error ? { raised: `${error.kind}: ${error.message}` } : { return: encode(value), retcode };
    },
    close() {},
  };
}

const SHOW_LOG = Boolean(process.env.CASE_LOG);
