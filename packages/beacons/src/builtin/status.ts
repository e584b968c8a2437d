import { uniqueTimestamp } from '@brine/host';
import type { Context } from '@brine/plugin';
import { Dict, dict, PyError, repr, sequenceItems, str, type Value } from '@brine/values';
import type { WorkerBeacon } from '../beacon.ts';

const DEFAULT_FUNCTIONS = ['loadavg', 'cpustats', 'meminfo', 'vmstats', 'time'];

function report(context: Context, name: string, wanted: readonly Value[]): Value {
  let whole: Value;
  try {
    whole = context.call(`status.${name}`);
  } catch (error) {
    if (!(error instanceof PyError && error.kind === 'CommandExecutionError')) throw error;
    context.log.debug(`The status beacon goes without status.${name}: ${error.message}`);
    return new Dict();
  }
  if (wanted.includes('all')) return whole;
  const parts = new Dict();
  for (const key of wanted) {
    const part = whole instanceof Dict ? whole.get(key) : sequenceItems(whole)?.[Number(str(key))];
    if (part === undefined) return `Status beacon is incorrectly configured: ${repr(key)}`;
    parts.set(key, part);
  }
  return parts;
}

export const status: WorkerBeacon = {
  fault: () => undefined,
  warnings: () => [],
  poll(context, { settings }) {
    const chosen = settings.size > 0 ? [...settings] : DEFAULT_FUNCTIONS.map((name): [Value, Value] => [name, 'all']);
    const data = new Dict(chosen.map(([name, keys]) => [name, report(context, str(name), [keys].flat())]));
    return [dict({ tag: uniqueTimestamp(), data })];
  },
};
