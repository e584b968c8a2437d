import { type AnyState, acceptsKeyword } from '@brine/plugin';
import { argumentsFor } from '@brine/state';
import { closestName, type Dict, didYouMean, str, truthy, type Value } from '@brine/values';
import type { Finding } from './findings.ts';
import type { Site } from './site.ts';

/** A fault of one state, and the key that it is at. */
export type StateFault = Omit<Finding, 'position' | 'tree'> & { readonly key: string };

/** The faults of a state's function and of the names of its arguments. `isBrine` is false for a Salt minion. */
export function signatureFaults(site: Site, name: string, low: Dict, isBrine: boolean): StateFault[] {
  const { otherStates } = site;
  const { states } = site.jobParts;
  if (otherStates.isCustom(name)) return [];
  const state = states.get(name);
  if (state) return [...argumentFaults(state, name, low), ...(name.startsWith('module.') ? callFaults(site, low) : [])];
  const fault = { kind: 'unknown-function', key: name } as const;
  if (!otherStates.has(name)) {
    return [{ ...fault, severity: 'error', cause: `There is no state ${name}.${states.advice(name)}` }];
  }
  if (!otherStates.isSalts(name)) return [];
  const cause = `${name} is not checked: it is Salt's${isBrine ? ', and this minion needs python_long_tail for it' : ''}`;
  return [{ ...fault, severity: 'unjudged', cause }];
}

/** `module.run` names its functions as arguments or, in the older style, as its name. */
function callFaults({ functions }: Site, low: Dict): StateFault[] {
  const isFunction = (name: Value): name is string => typeof name === 'string' && /^\w+\.\w+$/.test(name);
  const keys = low.keys().filter(isFunction);
  return (keys.length > 0 ? keys : [low.get('name') ?? null].filter(isFunction))
    .filter((name) => !functions.get(name))
    .map((name) => ({
      severity: 'error',
      kind: 'unknown-function',
      key: keys.length > 0 ? name : 'name',
      cause: `There is no function ${name}.${functions.advice(name)}`,
    }));
}

interface Signature {
  readonly named: readonly string[];
  readonly required: readonly string[];
  readonly dropsUnknown: boolean;
}

const signatures = new WeakMap<AnyState, Signature>();

function signatureOf(state: AnyState): Signature {
  let signature = signatures.get(state);
  if (!signature) {
    const params = Object.entries(state.params);
    const named = params.filter(([, { role }]) => role === 'named').map(([key]) => key);
    const required = named.filter((key) => state.params[key]?.fallback === undefined);
    signature = { named, required, dropsUnknown: params.some(([, { role }]) => role === 'ignoredKeywords') };
    signatures.set(state, signature);
  }
  return signature;
}

function argumentFaults(state: AnyState, name: string, low: Dict): StateFault[] {
  const { named, required, dropsUnknown } = signatureOf(state);
  const faults: StateFault[] = [];
  for (const key of required.filter((each) => !low.has(each))) {
    faults.push({ severity: 'error', kind: 'missing-argument', key: name, cause: `${name} needs '${key}'` });
  }
  // A state that takes a template hands it what it does not know, and without one drops that.
  const drops =
    dropsUnknown || (name.startsWith('file.') && named.includes('template') && !truthy(low.get('template')));
  for (const key of argumentsFor(state, low).keys().map(str)) {
    // The compiler adds `name_order`.
    if (named.includes(key) || key === 'name_order') continue;
    const isRefused = !acceptsKeyword(state.params, key);
    if (!isRefused && !drops && (name.startsWith('module.') || closestName(key, named) === undefined)) continue;
    const fate = isRefused ? '' : drops ? ', and is ignored' : ', and is only passed on';
    const cause = `'${key}' is not an argument of ${name}${fate}.${didYouMean(key, named)}`;
    faults.push({ severity: isRefused ? 'error' : 'warning', kind: 'unknown-argument', key, cause });
  }
  return faults;
}
