import {
  type Args,
  defineState,
  failed,
  param,
  reporting,
  type StateContext,
  StateFailure,
  succeeded,
} from '@brine/plugin';
import { Dict, dict, equals, repr, str, textsAt } from '@brine/values';
import { guarded, type Step } from '../../file/define.ts';
import { GitConfig, valueParams, wantedValues } from '../config.ts';
import { gitUnavailable } from '../git.ts';
import { account, keywordsOnly, output_encoding } from '../params.ts';
import { explained } from './job.ts';

const place = { repo: param.text(null), ...account, output_encoding, ...keywordsOnly, global: param.flag(false) };
const setParams = { name: param.text(), ...valueParams, ...place };
const unsetParams = { name: param.text(), value_regex: param.text(null), ...place, all: param.flag(false) };

function openConfig(context: StateContext, args: Args<typeof place>): GitConfig {
  if (!args.global && !args.repo)
    throw new StateFailure("Non-global config options require the 'repo' argument to be set");
  return new GitConfig(context, { ...args, cwd: args.repo });
}

export const configSet = defineState({
  name: 'git.config_set',
  doc: "Ensures that a key of a repository's, or a user's global, configuration has a value or a list of values.",
  params: setParams,
  unavailable: gitUnavailable,
  plan: (context, args) => guarded(() => planSet(context, args)),
});

function planSet(context: StateContext, args: Args<typeof setParams>): Step {
  const wanted = wantedValues(args);
  const config = openConfig(context, args);
  const old = config.get(args.name);
  const key = `${args.global ? 'Global key ' : ''}'${args.name}'`;
  const shown = args.multivar ? repr(wanted) : `'${args.value}'`;
  if (equals(old, wanted)) return succeeded(`${key} is already set to ${shown}`);
  const change = `${old === null ? 'added as' : 'set to'} ${shown}`;
  return {
    comment: `${key} would be ${change}`,
    changes: { old, new: wanted },
    foresee: reporting(new Dict().set(args.name, dict({ old, new: wanted }))),
    apply() {
      explained(`Failed to set ${key.replace(/^G/, 'g')} to ${shown}: `, () => config.set(args.name, wanted));
      return succeeded(`${key} was ${change}`, new Dict().set(args.name, dict({ old, new: wanted })));
    },
  };
}

export const configUnset = defineState({
  name: 'git.config_unset',
  doc: 'Ensures that the keys that match `name`, a regular expression, have no value, or none that matches `value_regex`.',
  params: unsetParams,
  unavailable: gitUnavailable,
  plan: (context, args) => guarded(() => planUnset(context, args)),
});

function planUnset(context: StateContext, args: Args<typeof unsetParams>): Step {
  const config = openConfig(context, args);
  const found = config.search(`^${args.name.replace(/^\^+|\$+$/g, '')}$`, args.value_regex);
  if (found.size === 0) return succeeded('No matching keys are set');
  const keys = found.keys().map(str);
  const ambiguous = args.all ? [] : keys.filter((key) => textsAt(found, key).length > 1);
  if (ambiguous.length > 0) {
    const cause =
      args.value_regex === null
        ? 'Multivar(s) matched by the key expression'
        : 'Multiple values are matched by value_regex for the following keys';
    const list = ambiguous.map((key) => `${key} (${textsAt(found, key).join(', ')})`).join('; ');
    return failed(`${cause} (set 'all' to True to force removal): ${list}`);
  }
  return {
    comment: `${found.size} key(s) would have value(s) unset`,
    changes: found,
    apply() {
      for (const key of keys) config.unset(key, args.value_regex, args.all);
      return succeeded('Value(s) successfully unset', found);
    },
  };
}
