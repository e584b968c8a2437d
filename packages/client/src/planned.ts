import { Dict, dict, listAt, sequenceItems, str, type Value } from '@brine/values';

const TAKE_PLANS = ['state.apply', 'state.sls', 'state.highstate'];

function namesPlan(word: Value): boolean {
  return word instanceof Dict ? word.has('plan') : typeof word === 'string' && word.startsWith('plan=');
}

/**
 * Salt's minions would ignore `plan=` and apply whatever they find. So such a job goes out under the name of a function
 * that they do not have. Any other job is given back as it is.
 */
export function guardingPlans(load: Dict): Dict {
  const guarded = (fun: Value, args: Value = null): Value =>
    TAKE_PLANS.includes(str(fun)) && sequenceItems(args)?.some(namesPlan) ? 'state.apply_plan' : fun;
  const [fun = null, several] = [load.get('fun'), listAt(load, 'fun')];
  const renamed =
    several?.map((each, index) => guarded(each, listAt(load, 'arg')?.[index])) ?? guarded(fun, load.get('arg'));
  if (str(renamed) === str(several ? [...several] : fun)) return load;
  // Leave to run the highstate is not leave to apply any plan, so the minion is told that there are no SLS names.
  const pinned = (each: Value, args: Value = null): Value =>
    each === 'state.highstate' && guarded(each, args) !== each
      ? [...(sequenceItems(args) ?? []), dict({ __kwarg__: true, mods: [] })]
      : args;
  const arg =
    several?.map((each, index) => pinned(each, listAt(load, 'arg')?.[index] ?? [])) ?? pinned(fun, load.get('arg'));
  return load.copy().set('fun', renamed).set('arg', arg);
}
