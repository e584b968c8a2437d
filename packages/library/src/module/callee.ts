import type { AnyFunction, Context, Param } from '@brine/plugin';
import { Dict, equals, type Value } from '@brine/values';

export function availableFunction(context: Context, name: string): AnyFunction | undefined {
  const found = context.functions.get(name);
  return found?.unavailable?.(context) === undefined ? found : undefined;
}

/** The parameters that Salt's signature names: those before `*args` and `**kwargs`. */
export function positionalParams({ params }: AnyFunction): [string, Param][] {
  const all = Object.entries(params);
  const end = all.findIndex(([, { role }]) => role !== 'named');
  return end < 0 ? all : all.slice(0, end);
}

/** False for `False`, and for a dict that has a false `result` or a `retcode` other than 0 at any depth. */
export function reportsSuccess(returned: Value): boolean {
  if (!(returned instanceof Dict)) return returned !== false;
  return [...returned].every(([key, value]) => {
    if (key === 'retcode' && !equals(value, 0)) return false;
    return value instanceof Dict ? reportsSuccess(value) : key !== 'result' || value !== false;
  });
}
