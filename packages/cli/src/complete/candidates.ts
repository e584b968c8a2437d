import { listedSubjects } from '@brine/library';
import { type Declaration, type Listed, Registry } from '@brine/plugin';
import { runners } from '@brine/runner';
import { KEY_STATES, type KeyState } from '@brine/store';
import { SALT_CALL } from '../call/spec.ts';
import { allFlags, type CommandSpec, longName } from '../command/parse.ts';
import { SALT_CP } from '../cp/main.ts';
import { SALT_KEY } from '../key/spec.ts';
import { outputterNames } from '../output/outputters.ts';
import { SALT_RUN } from '../run/main.ts';
import { SALT } from '../salt/spec.ts';
import { type PartialLine, readPartialLine } from './line.ts';
import { Sources } from './sources.ts';

/** Where each command that calls a function has its name, among the words that are not options. */
const FUNCTION_AT = new Map([
  [SALT, 1],
  [SALT_CALL, 0],
  [SALT_RUN, 0],
]);

const KEY_ACTIONS: Readonly<Record<string, readonly KeyState[]>> = {
  accept: ['pending'],
  reject: ['pending'],
  delete: KEY_STATES,
  print: KEY_STATES,
  finger: KEY_STATES,
};

/** Only Brine itself calls these. */
const INTERNAL = ['state.apply_plan', 'state.parallel_task'];

const OTHER_TARGET_TYPES = ['pcre', 'grain', 'grain_pcre', 'compound', 'pillar_target', 'pillar_pcre', 'ipcidr'];

/** The word that is being typed, then each whole word that it could become. */
export function complete(command: string, text: string): string[] {
  const spec = [SALT, SALT_CALL, SALT_RUN, SALT_KEY, SALT_CP].find(({ name }) => name === command);
  if (!spec) return [];
  const line = readPartialLine(spec, text);
  const found = candidates(spec, line, new Sources(line, spec === SALT_CALL ? 'minion' : 'master'));
  // The shells read a word from each line.
  const fitting = found.filter((word) => word.startsWith(line.current) && !/\p{Cc}/u.test(word));
  return [line.current, ...new Set(fitting.sort())];
}

function candidates(spec: CommandSpec, line: PartialLine, sources: Sources): string[] {
  const { current, owner, words, options } = line;
  if (owner) {
    const flagPart = /^--[^=]+=/.exec(current)?.[0] ?? '';
    const states = spec === SALT_KEY ? KEY_ACTIONS[owner.key] : undefined;
    const values = owner.key === 'output' ? outputterNames() : (owner.read?.choices ?? []);
    return states ? inList(current, flagPart, sources.ids(...states)) : values.map((value) => flagPart + value);
  }
  if (current.startsWith('-')) return allFlags(spec).flatMap((flag) => (flag.unsupported ? [] : longName(flag)));
  if ((spec === SALT || spec === SALT_CP) && words.length === 0) {
    if (options.has('nodegroup')) return sources.nodegroups();
    if (OTHER_TARGET_TYPES.some((type) => options.has(type))) return [];
    return options.has('list') ? inList(current, '', sources.ids('accepted')) : sources.ids('accepted');
  }
  const at = FUNCTION_AT.get(spec);
  if (at === undefined) return [];
  const listed: readonly Listed<Declaration>[] =
    spec === SALT_RUN ? runners : listedSubjects.flatMap(({ functions }) => functions);
  const registry = new Registry(listed);
  const [name, ...given] = words.slice(at);
  if (name !== undefined) return argumentsOf(registry.get(name), given, current, sources);
  const names = [
    ...registry.names().filter((each) => !INTERNAL.includes(each)),
    ...orNone(() => sources.customFunctions(spec === SALT_RUN ? '_runners' : '_modules')),
  ];
  // A thousand names are no help, so the module comes first.
  return current.includes('.') ? names : names.map((each) => each.replace(/\..*/, '.'));
}

function argumentsOf(fun: Declaration | undefined, given: string[], current: string, sources: Sources): string[] {
  const named = Object.entries(fun?.params ?? {}).filter(([, { role, supported }]) => role === 'named' && supported);
  const keyword = /^(\w+)=/.exec(current)?.[1];
  const next = keyword ?? named[given.filter((word) => !/^\w+=/.test(word)).length]?.[0];
  const lead = keyword ? `${keyword}=` : '';
  if (next === 'mods' || keyword === 'sls') return inList(current, lead, sources.slsNames());
  if (keyword === 'saltenv') return sources.environments().map((name) => lead + name);
  if (keyword === 'minion') return sources.ids('accepted').map((id) => lead + id);
  // With nothing typed, the shell offers file names, which most first arguments are.
  return current === '' ? [] : named.map(([name]) => `${name}=`);
}

/** Completes the last of the items that are separated by commas. */
function inList(current: string, lead: string, items: readonly string[]): string[] {
  const done = current.slice(0, current.lastIndexOf(',') + 1) || lead;
  return items.map((item) => done + item);
}

/** A user who cannot read the configuration still gets the built-in names. */
function orNone(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}
