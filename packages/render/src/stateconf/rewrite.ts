import { Dict, dict, dictAt, listAt, str, type Value } from '@brine/values';

const CONF_FUNCTION = 'stateconf.set';
const FORWARD = ['require', 'watch', 'listen', 'onchanges', 'onfail'];
const REVERSE = FORWARD.map((name) => `${name}_in`);
const REQUISITES = [...FORWARD, ...REVERSE, 'use', 'use_in'];

/** A fault that the stage reports against the whole file. */
export class StateconfError extends Error {}

/** One state of one ID. Whatever has another shape is left for the compiler to report. */
export interface Declaration {
  readonly id: string;
  readonly module: string;
  readonly args: Value[];
}

export function declarationsOf(high: Dict | undefined): Declaration[] {
  return [...(high ?? [])].flatMap(([id, body]) => {
    if (!(body instanceof Dict) || /^(extend$|__)/.test(str(id))) return [];
    return [...body].flatMap(([key, args]) =>
      Array.isArray(args) ? [{ id: str(id), module: str(key).replace(/\..*/, ''), args }] : [],
    );
  });
}

const dictsIn = (list: readonly Value[] | undefined): Dict[] => (list ?? []).filter((item) => item instanceof Dict);

function referencesOf({ args }: Declaration, requisites: readonly string[]): Dict[] {
  return dictsIn(args).flatMap((arg) => requisites.flatMap((name) => dictsIn(listAt(arg, name))));
}

function absoluteSls(relative: string, sls: string): string {
  const rest = relative.replace(/^\.+/, '');
  const levels = relative.length - rest.length;
  const parts = sls.split('.');
  if (levels > parts.length) throw new StateconfError('Attempted relative include goes beyond top level package');
  return [...parts.slice(0, -levels), rest].join('.');
}

/** `.name` is an ID of this SLS, and `.other::name` one of its neighbour. */
function absoluteId(id: string, sls: string): string {
  return id.includes('::') ? absoluteSls(id, sls) : absoluteSls(id, `${sls}.`).replace(/\.(?=[^.]*$)/, '::');
}

const isRelative = (name: Value | undefined): name is string => typeof name === 'string' && name.startsWith('.');

export function expandShortForms(high: Dict, sls: string, saltenv: string): void {
  for (const [id, body] of high) if (typeof body === 'string') high.set(id, new Dict([[body, []]]));
  const includes = listAt(high, 'include')?.map((item) => {
    const [env, name] = item instanceof Dict ? ([...item][0] ?? []) : [saltenv, item];
    return isRelative(name) ? new Dict([[env ?? saltenv, absoluteSls(name, sls)]]) : item;
  });
  if (includes) high.set('include', includes);
  for (const item of dictsIn(listAt(high, 'exclude'))) {
    const name = item.get('sls');
    if (isRelative(name)) item.set('sls', absoluteSls(name, sls));
  }
}

/** Makes each state require the one before it. */
export function chainStates(high: Dict): void {
  const states = declarationsOf(high);
  for (const [at, state] of states.entries()) {
    if (dictsIn(state.args).some((arg) => arg.has('names'))) {
      throw new StateconfError(`'names' in the state '${state.id}' cannot be ordered with -o. Use a loop instead.`);
    }
    refuseReferences(state, FORWARD, states.slice(at + 1), 'after');
    refuseReferences(state, REVERSE, states.slice(0, at), 'before');
    const previous = states[at - 1];
    if (!previous) continue;
    const holder = dictsIn(state.args).find((arg) => listAt(arg, 'require'));
    if (holder) holder.set('require', [referenceTo(previous), ...(listAt(holder, 'require') ?? [])]);
    else state.args.push(dict({ require: [referenceTo(previous)] }));
  }
}

function refuseReferences(state: Declaration, requisites: string[], others: Declaration[], side: string): void {
  for (const reference of referencesOf(state, requisites)) {
    const other = others.find(({ module, id }) => reference.get(module) === id);
    if (!other) continue;
    throw new StateconfError(`With -o, '${state.id}' cannot have that requisite on '${other.id}', which is ${side} it`);
  }
}

const referenceTo = ({ module, id }: Declaration): Dict => new Dict([[module, id]]);

/** Adds a state that does nothing, for other files to name as this one's start or end. */
export function addMarker(high: Dict, id: string, requisite: string, states: Declaration[]): void {
  if (high.has(id)) throw new StateconfError(`The ID '${id}' is taken, and the stateconf renderer needs it`);
  high.set(id, new Dict([[CONF_FUNCTION, [new Dict([[requisite, states.map(referenceTo)]])]]]));
}

/** Gives each relative ID its full name, which moves it to the end as in Salt. Returns the old names by the new. */
export function qualifyIds(high: Dict, sls: string): Map<Value, Value> {
  const extensions = dictAt(high, 'extend');
  const renamed = extensions ? qualifyIds(extensions, sls) : new Map<Value, Value>();
  for (const state of declarationsOf(high)) {
    for (const reference of referencesOf(state, REQUISITES)) {
      for (const [module, id] of reference) if (isRelative(id)) reference.set(module, absoluteId(id, sls));
    }
    const isNamed = state.module === 'stateconf' || dictsIn(state.args).some((arg) => arg.has('name'));
    if (isRelative(state.id) && !isNamed) state.args.unshift(dict({ name: state.id.slice(1) }));
  }
  for (const id of high.keys().filter(isRelative)) {
    const fullId = absoluteId(id, sls);
    if (high.has(fullId)) throw new StateconfError(`The ID '${id}' stands for '${fullId}', which is taken`);
    high.set(fullId, high.get(id) ?? null).delete(id);
    renamed.set(fullId, id);
  }
  return renamed;
}
