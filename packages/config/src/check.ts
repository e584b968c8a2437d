import { closestName, Dict, equals, repr, str, truthy, typeName, type Value } from '@brine/values';
import type { ConfigFiles } from './files.ts';
import { KINDS, toLevel } from './kinds.ts';
import { CHOICES } from './option-table.ts';
import { type OptionKind, type Role, supportTable, words } from './options.ts';
import { checkSsl } from './ssl.ts';

/** The settings that apply, in normal form. Throws for the first one that is wrong or that Brine cannot honour. */
export function checkSettings(files: ConfigFiles, role: Role, defaults: Dict, settings = files.settings): Dict {
  const table = supportTable(role);
  const checked = new Dict();
  for (const [key, given] of settings) {
    const name = str(key);
    const support = table.get(name);
    if (role === 'minion' && name === 'metrics' && given instanceof Dict && truthy(given.get('enabled'))) {
      files.warn(key, "The option 'metrics' has no effect on a Brine minion: the master serves the fleet's metrics");
    }
    if (support === undefined) {
      warnIfMisspelt(files, name, role);
      checked.set(key, given);
    } else if (support === 'refused' || support === 'ignored') {
      if (!differsFromDefault(given, defaults.get(key))) continue;
      if (support === 'refused') throw files.fault(key, `Brine does not support the option '${name}'. Remove it`);
      files.warn(key, `The option '${name}' has no effect in Brine`);
      checked.set(key, given);
    } else if (name === 'ssl' && given !== null) {
      const use = { isMaster: role === 'master', isTcp: files.settings.get('transport') === 'tcp' };
      checked.set(key, checkSsl(given, use, failure(files, name)));
    } else if (given !== null) {
      // An option with nothing after its colon keeps its default.
      checked.set(key, normalize(files, name, given, support));
    }
  }
  return checked;
}

function failure(files: ConfigFiles, name: string): (problem: string) => never {
  return (problem) => {
    throw files.fault(name, `The option '${name}' ${problem}`);
  };
}

const MASTER_LISTS = ['master', 'syndic_master'];

function normalize(files: ConfigFiles, name: string, given: Value, kind: OptionKind): Value {
  const fail = failure(files, name);
  const simple = simplify(name, given);
  const isList = MASTER_LISTS.includes(name) && Array.isArray(simple) && simple.length > 0;
  const value = KINDS[isList ? 'texts' : kind].normalize(simple);
  if (value === undefined) return fail(`must be ${KINDS[kind].expected}, not ${describe(given, name)}`);
  const choices = CHOICES[name];
  for (const item of Array.isArray(value) ? value : [value]) {
    if (choices === undefined || words(choices).includes(str(item))) continue;
    fail(`cannot be ${describe(item, name)}: Brine supports ${words(choices).join(', ')}`);
  }
  if (name === 'master_tops' && value instanceof Dict) {
    const other = value.keys().find((key) => key !== 'ext_nodes');
    if (other !== undefined) fail(`cannot have ${repr(other)}: Brine supports ext_nodes`);
    if (typeof (value.get('ext_nodes') ?? '') !== 'string') fail('must give ext_nodes a command');
  }
  if (name === 'log_granular_levels' && value instanceof Dict) {
    for (const [logger, level] of value) {
      value.set(logger, toLevel(level) ?? fail(`must give ${KINDS.level.expected}, not ${describe(level, name)}`));
    }
  }
  if (name === 'providers' && value instanceof Dict) {
    const fixed = value.keys().find((module) => module !== 'pkg' && module !== 'service');
    if (fixed !== undefined) fail(`names ${repr(fixed)}, but only pkg and service have a choice of providers`);
  }
  return value;
}

/** Other spellings that Salt accepts. */
function simplify(name: string, value: Value): Value {
  if (MASTER_LISTS.includes(name) && Array.isArray(value) && value.length === 1) return value[0] as Value;
  if (name === 'hash_type' && typeof value === 'string') return value.toLowerCase();
  if (name === 'backup_mode' && value === false) return '';
  return value;
}

function describe(value: Value, option: string): string {
  const withheld = Array.isArray(value) || value instanceof Dict || /pass|secret|store_url/.test(option);
  return withheld ? `this ${typeName(value)}` : repr(value).slice(0, 80);
}

function differsFromDefault(value: Value, fallback: Value | undefined): boolean {
  if (value === null || (!truthy(value) && !truthy(fallback))) return false;
  return fallback === undefined || !equals(value, fallback);
}

/** Shorter keys are too often users' own words that happen to resemble an option. */
const SHORTEST_SUSPECT = 5;

function warnIfMisspelt(files: ConfigFiles, name: string, role: Role): void {
  if (name.length < SHORTEST_SUSPECT || name.startsWith('__') || !files.locate(name)) return;
  if (supportTable(role === 'master' ? 'minion' : 'master').has(name)) return;
  const meant = closestName(name, supportTable(role).keys());
  if (meant !== undefined) files.warn(name, `'${name}' is not an option. Did you mean '${meant}'?`);
}
