import { compareText, Dict, dict, Float, isInt, roundFloat, str, truthy, type Value } from '@brine/values';
import { duration, runNumber, type StateResult } from './result.ts';

export const COMPRESSED_CHANGES = 'compressed changes';

/** Folds the states that one ID made with `names` into one entry for each result. */
export function compressIds(states: readonly StateResult[]): readonly StateResult[] {
  if (!states.every(({ fields }) => fields.has('__id__') && fields.has('__sls__'))) return states;
  const groups = new Map<string, StateResult[]>();
  for (const state of states) {
    const key = `${state.module}_${groupName(state)}`;
    const group = groups.get(key);
    if (group) group.push(state);
    else groups.set(key, [state]);
  }
  return [...groups.values()].map(fold);
}

function groupName({ fields, result }: StateResult): string {
  return [fields.get('__sls__') as Value, fields.get('__id__') as Value, result].map(str).join('_');
}

function fold(group: StateResult[]): StateResult {
  const first = group[0] as StateResult;
  if (group.length === 1) return first;
  const total = group.reduce((sum, state) => sum + duration(state), 0);
  const fields = first.fields.copy();
  fields.set('__run_num__', Math.min(...group.map(runNumber)));
  const whole = group.every((state) => isInt(state.fields.get('duration')));
  fields.set('duration', whole ? total : new Float(roundFloat(total, 3)));
  const [earliest] = group.map((state) => str(state.fields.get('start_time') ?? '')).sort(compareText);
  if (earliest) fields.set('start_time', earliest);
  const changed = group.filter((state) => truthy(state.changes));
  const byName = new Dict(changed.map((state) => [state.fields.get('name') ?? state.name, state.changes]));
  return {
    ...first,
    id: `${str(fields.get('__id__') as Value)} (${group.length})`,
    name: `state_compressed_${groupName(first)}`,
    changes: changed.every((state) => state === first) ? first.changes : dict({ [COMPRESSED_CHANGES]: byName }),
    fields,
    count: group.length,
  };
}
