import { splitStateKey } from '@brine/runner';
import { Dict, dictAt, numberAt, str, textAt, truthy, type Value } from '@brine/values';
import type { StateResult } from '../shapes.ts';
import { readable, shortened } from '../text.ts';

/** What a minion or a runner returned. A runner's is stored within its report. */
export function returnedValue(result: Dict, isOnMaster: boolean): Value {
  const value = result.get('return') ?? null;
  if (!isOnMaster || !(value instanceof Dict)) return value;
  const inner = value.get('return') ?? null;
  const byMaster = inner instanceof Dict && inner.get('outputter') === 'highstate' ? dictAt(inner, 'data') : undefined;
  return byMaster?.size === 1 ? (byMaster.values()[0] ?? null) : inner;
}

/** The states of a state run, in the order in which they ran. Undefined for any other result. */
export function statesIn(value: Value): [key: string, state: Dict][] | undefined {
  if (!(value instanceof Dict) || value.size === 0) return undefined;
  const isState = ([key, state]: [Value, Value]): boolean =>
    typeof key === 'string' && key.includes('_|-') && state instanceof Dict && state.has('result');
  const entries = [...value];
  if (!entries.every(isState)) return undefined;
  const place = ([, state]: [string, Dict]): number => numberAt(state, '__run_num__') ?? 0;
  return (entries as [string, Dict][]).sort((a, b) => place(a) - place(b));
}

export function outcomeOf(state: Dict): StateResult['outcome'] {
  const result = state.get('result');
  if (result === null) return 'would change';
  if (!truthy(result)) return 'failed';
  return truthy(state.get('changes')) ? 'changed' : 'unchanged';
}

export function nameOf(key: string): { id: string; name: string; fun: string } {
  return splitStateKey(key) ?? { id: key, name: key, fun: '' };
}

/** Salt once wrote `12.5 ms`. */
export function durationOf(state: Dict): number | null {
  const ms = Number.parseFloat(str(state.get('duration') ?? ''));
  return Number.isFinite(ms) ? ms : null;
}

export function describeState([key, state]: [string, Dict]): StateResult {
  const given = state.get('changes') ?? null;
  const diff = given instanceof Dict ? textAt(given, 'diff') : undefined;
  const changes = diff === undefined ? given : new Dict([...(given as Dict)].filter(([name]) => name !== 'diff'));
  return {
    ...nameOf(key),
    sls: textAt(state, '__sls__') ?? '',
    outcome: outcomeOf(state),
    comment: readable(state.get('comment') ?? ''),
    ms: durationOf(state),
    diff: diff === undefined ? null : shortened(diff),
    changes: truthy(changes) ? readable(changes) : null,
  };
}
