import { UserError } from '@brine/host';
import { hasExtension } from '@brine/plugin';
import { Dict, dictAt, didYouMean, numeric, str, truthy, type Value } from '@brine/values';
import { RETURNERS, type ReturnerName, type ReturnerSpec, type Use } from './catalog.ts';

/** A returner, with the choices of `--return_config` and `--return_kwargs`. */
export interface Destination {
  readonly name: string;
  readonly config?: string | undefined;
  readonly kwargs?: Dict | undefined;
}

/** Undefined for a returner of the user's, which may replace a built-in one, and reads its settings by itself. */
export function builtInSpec(opts: Dict, name: string): ReturnerSpec | undefined {
  return isCustom(opts, name) ? undefined : RETURNERS[name as ReturnerName];
}

function isCustom(opts: Dict, name: string): boolean {
  return hasExtension(opts, 'returners', name);
}

/** The returners of a list, or of a text with commas. `origin` says where the names were given. */
export function returnerNames(opts: Dict, names: Value | undefined, use: Use, origin: string): string[] {
  const listed = (Array.isArray(names) ? names : truthy(names) ? [names as Value] : []).flatMap((item) =>
    str(item).split(','),
  );
  const able = Object.entries(RETURNERS).flatMap(([name, { uses }]) => (uses.includes(use) ? [name] : []));
  return [...new Set(listed.map((name) => name.trim()).filter(Boolean))].map((name) => {
    if (able.includes(name) || isCustom(opts, name)) return name;
    const advice = didYouMean(name, able) || ` Choose from ${able.join(', ')}.`;
    const problem = Object.hasOwn(RETURNERS, name) ? 'cannot be used for this' : 'is not a returner that Brine has';
    throw new UserError(`${origin}: '${name}' ${problem}.${advice}`);
  });
}

/** Where a job's result goes, given its `ret`, `ret_config` and `ret_kwargs`. Throws for a misspelling. */
export function destinationsOf(opts: Dict, job: Dict): Destination[] {
  const names = returnerNames(opts, job.get('ret'), 'returns', 'returner');
  if (names.length === 0) return [];
  const config = truthy(job.get('ret_config')) ? str(job.get('ret_config') as Value) : undefined;
  const given = job.get('ret_kwargs') || new Dict();
  if (!(given instanceof Dict)) throw new UserError('return_kwargs must be a dictionary.');
  const optionsOf = (name: string): string[] => {
    const spec = builtInSpec(opts, name);
    return spec ? Object.keys(spec.options) : given.keys().map(str);
  };
  const known = names.flatMap(optionsOf);
  for (const key of given.keys().map(str)) {
    if (known.includes(key)) continue;
    throw new UserError(`return_kwargs: '${key}' is not an option of ${names.join(' or ')}.${didYouMean(key, known)}`);
  }
  return names.map((name) => {
    const kwargs = new Dict([...given].filter(([key]) => optionsOf(name).includes(str(key))));
    return { name, config, kwargs: kwargs.size > 0 ? kwargs : undefined };
  });
}

/** `sources` start with the options, and are searched in order, as `config.option` searches config, grains and pillar. */
export function resolveSettings({ name, config, kwargs }: Destination, sources: readonly Dict[]): Dict {
  const spec = builtInSpec(sources[0] as Dict, name);
  if (!spec) return kwargs ?? new Dict();
  const { prefix = name, options, required = [], refused = [], check } = spec;
  const find = (key: string): Value | undefined => sources.find((source) => source.has(key))?.get(key);
  const sections = config ? [`${config}.${prefix}`, `${config}.${name}`, prefix] : [prefix];
  const lookUp = (option: string): Value | undefined =>
    [
      kwargs?.get(option),
      ...sections.flatMap((section) => {
        const nested = find(section);
        return [nested instanceof Dict ? nested.get(option) : undefined, find(`${section}.${option}`)];
      }),
    ].find(isSet);
  const fail = (option: string, problem: string): never => {
    throw new UserError(`The option '${prefix}.${option}' ${problem}`);
  };
  const settings = new Dict();
  for (const [option, fallback] of Object.entries(options)) {
    const value = lookUp(option) ?? fallback;
    if (value === null) continue;
    settings.set(option, NUMBERS.includes(option) ? (asNumber(value) ?? fail(option, 'must be a number')) : value);
  }
  for (const option of required) if (!settings.has(option)) fail(option, 'is missing');
  for (const option of refused) if (truthy(lookUp(option))) fail(option, 'is not supported by Brine');
  check?.(settings, fail);
  return settings;
}

/** A minion's places for settings. */
export function minionSources({ opts, grains, pillar }: { opts: Dict; grains: Dict; pillar: Dict }): Dict[] {
  return [opts, grains, pillar, dictAt(pillar, 'master') ?? new Dict()];
}

const NUMBERS = ['port', 'timeout', 'connect_timeout'];

/** Salt's examples write `None`, which YAML reads as text. */
function isSet(value: Value | undefined): boolean {
  return value !== undefined && value !== null && value !== '' && value !== 'None';
}

function asNumber(value: Value): Value | undefined {
  if (typeof value === 'string') return /^\d+$/.test(value) ? Number(value) : undefined;
  return typeof value !== 'boolean' && (numeric(value) ?? -1) >= 0 ? value : undefined;
}
