import { Dict, dict, dictAt, listAt, truthy } from '@brine/values';
import { field, tagOf } from '../high.ts';
import { hasChanges, type RunCounter, Stopwatch, withIdentity } from './results.ts';

// What the executor does for the sake of Python states.

/** Whether a state may have installed an extension, or something that one needs. */
export function mayChangeExtensions(low: Dict, result: Dict): boolean {
  if (!hasChanges(result)) return truthy(low.get('force_reload_modules'));
  if (['reload_modules', 'reload_grains', 'reload_pillar'].some((key) => truthy(low.get(key)))) return true;
  if (field(low, 'state') !== 'file') return ['pkg', 'pip'].includes(field(low, 'state'));
  return field(low, 'fun') === 'recurse' || /\.(?:py|so|c?js)$|bin\//.test(field(low, 'name'));
}

/** A state may report other states that it ran, under `sub_state_run`. They become results of their own, by tag. */
export function takeSubStates(low: Dict, result: Dict, counter: RunCounter): [string, Dict][] {
  const subs = listAt(result, 'sub_state_run');
  if (!subs) return [];
  result.delete('sub_state_run');
  const { duration, startTime } = new Stopwatch();
  return subs
    .filter((sub) => sub instanceof Dict)
    .map((sub) => {
      const own = dict({ name: null, changes: {}, result: false, duration, start_time: startTime, comment: '' });
      for (const key of own.keys()) if (sub.has(key)) own.set(key, sub.get(key) ?? null);
      own.set('__state_ran__', true).set('__run_num__', counter.next());
      return [tagOf(dictAt(sub, 'low') ?? new Dict()), withIdentity(own, low)];
    });
}
