import { Dict, listAt, sequenceItems, str, type Value } from '@brine/values';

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
  return str(renamed) === str(several ? [...several] : fun) ? load : load.copy().set('fun', renamed);
}
