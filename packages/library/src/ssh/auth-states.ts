import {
  type Args,
  defineState,
  failed,
  isPlan,
  param,
  reporting,
  type StateContext,
  StateFailure,
  succeeded,
} from '@brine/plugin';
import { Dict, dict } from '@brine/values';
import { optionalText } from '../accounts/params.ts';
import { accessOf } from '../file/access.ts';
import { guarded, outcomeOf, type Step } from '../file/define.ts';
import { lackOfAccounts } from '../file/foresight.ts';
import { redactUrl } from '../file/source/index.ts';
import {
  type AuthorizedKey,
  faultOf,
  parseKeyLine,
  readKeys,
  readSourceKeys,
  removeKeys,
  setKeys,
  statusOf,
  withOptions,
} from './authorized-keys.ts';

const keyParams = {
  user: param.text(),
  enc: param.text('ssh-rsa'),
  comment: param.text(''),
  source: optionalText(null),
  options: param.texts(null),
  config: param.text('.ssh/authorized_keys'),
  /** These states show no fingerprint. */
  fingerprint_hash_type: param.text(null),
};

type KeyArgs = Args<typeof keyParams>;

/** `name` is a whole line of the file, or a bare key with perhaps a comment. What it holds wins over the arguments. */
function keyNamed(name: string, args: KeyArgs): AuthorizedKey {
  const [, key = '', comment] = /^\s*(\S*)\s*(.*?)\s*$/s.exec(name) ?? [];
  const named = parseKeyLine(name) ?? { key, comment, enc: args.enc, options: [] };
  const options = named.options.length > 0 ? named.options : (args.options ?? []);
  return { ...named, comment: named.comment || args.comment, options };
}

function keysFrom(context: StateContext, source: string, verb: string): AuthorizedKey[] {
  const keys = readSourceKeys(context, source, context.saltenv);
  const shown = redactUrl(source);
  if (!keys) throw new StateFailure(`Failed to ${verb} the ssh key. Source file ${shown} is missing`);
  if (keys.length === 0) throw new StateFailure(`No keys detected in ${shown}. Is file properly formatted?`);
  return keys;
}

function planPresent(context: StateContext, name: string, args: KeyArgs): Step {
  const { user, source } = args;
  const keys = source ? withOptions(keysFrom(context, source, 'add'), args.options) : [keyNamed(name, args)];
  if (keys.some(faultOf)) return failed('Invalid public ssh key, most likely has spaces or invalid syntax');
  const label = source ? name : keyNamed(name, args).key;
  const held = readKeys(args);
  const pending = keys.map((key) => ({ ...key, status: statusOf(held, key) })).filter((it) => it.status !== 'exists');
  if (!pending[0]) {
    if (source && context.test) return succeeded(`All host keys in file ${redactUrl(source)} are already present`);
    return succeeded(`The authorized host key ${label} is already present for user ${user}`);
  }
  return {
    comment: source
      ? pending.map(({ key, status }) => `Set to ${status}: ${key}\n`).join('')
      : `Key ${label} for user ${user} is set to be ${pending[0].status === 'add' ? 'added' : 'updated'}`,
    foresee: () => ({
      changes: new Dict([[label, pending.some(({ status }) => status === 'add') ? 'New' : 'Updated']]),
      ...lackOfAccounts(accessOf({ user })),
    }),
    apply() {
      const result = setKeys(args, pending);
      if (result === 'fail') {
        return failed('Failed to add the ssh key. Is the home directory available, and/or does the key file exist?');
      }
      const [verb, change] = result === 'new' ? ['added', 'New'] : ['updated', 'Updated'];
      return succeeded(`The authorized host key ${label} for user ${user} was ${verb}`, new Dict([[label, change]]));
    },
  };
}

function planAbsent(context: StateContext, name: string, args: KeyArgs): Step {
  const { user, source } = args;
  const held = readKeys(args);
  const label = source ? name : keyNamed(name, args).key;
  const named = source ? keysFrom(context, source, 'remove').map(({ key }) => key) : [label];
  const doomed = named.filter((key) => held.has(key));
  if (doomed.length === 0) {
    const dry = source ? `All host keys in file ${redactUrl(source)} are already absent` : 'Key is already absent';
    return succeeded(context.test ? dry : 'Key not present');
  }
  return {
    comment: source
      ? doomed.map((key) => `Set to remove: ${key}\n`).join('')
      : `Key ${label} for user ${user} is set for removal`,
    foresee: reporting(new Dict([[label, 'Removed']])),
    apply: () => succeeded(removeKeys(args, doomed), new Dict([[label, 'Removed']])),
  };
}

/** Adds before it removes, and removes nothing after a failure, so that a mistake locks nobody out. */
function planManage(context: StateContext, names: readonly string[], args: KeyArgs): Step {
  const planned = names.map((name) => guarded(() => planPresent(context, name, args)));
  const fault = planned.find((step) => !isPlan(step) && !step.result);
  if (fault) return fault;
  const sourced = args.source ? keysFrom(context, args.source, 'add') : [];
  const wanted = new Set([...names.map((name) => keyNamed(name, args)), ...sourced].map(({ key }) => key));
  const doomed = [...readKeys(args).keys()].filter((key) => !wanted.has(key));
  const comment = [...doomed.map((key) => `${key} Key set for removal`), ...planned.map((step) => step.comment.trim())];
  if (doomed.length === 0 && !planned.some(isPlan)) return succeeded(comment.join('\n'));
  return {
    comment: comment.join('\n'),
    foresee: () => {
      const added = planned.flatMap((step) => [...((step.foresee?.().changes ?? []) as Dict)]);
      return { changes: new Dict(doomed.map((key) => [key, 'Key removed'])).update(added) };
    },
    apply() {
      const outcomes = planned.map(outcomeOf);
      const result = outcomes.every((outcome) => outcome.result);
      if (result) removeKeys(args, doomed);
      const changes = new Dict(result ? doomed.map((key) => [key, 'Key removed']) : []);
      for (const outcome of outcomes) changes.update(outcome.changes instanceof Dict ? outcome.changes : dict());
      const unchanged = outcomes.filter((outcome) => !outcome.changes);
      return { result, changes, comment: unchanged.map((outcome) => outcome.comment).join('\n') };
    },
  };
}

export const authStates = [
  defineState({
    name: 'ssh_auth.present',
    doc: "Keeps a key, or every key of `source`, in a user's authorized keys. `name` is the key or its whole line.",
    params: { name: param.text(), ...keyParams, kwargs: param.ignoredKeywords() },
    plan: (context, args) => guarded(() => planPresent(context, args.name, args)),
  }),
  defineState({
    name: 'ssh_auth.absent',
    doc: "Takes a key, or every key of `source`, out of a user's authorized keys.",
    params: { name: param.text(), ...keyParams },
    plan: (context, args) => guarded(() => planAbsent(context, args.name, args)),
  }),
  defineState({
    name: 'ssh_auth.manage',
    doc: "Makes `ssh_keys` a user's only authorized keys.",
    params: { name: param.text(), ssh_keys: param.texts(), ...keyParams, kwargs: param.ignoredKeywords() },
    // Salt reports this state without a name.
    plan: (context, args) => ({ ...guarded(() => planManage(context, args.ssh_keys, args)), name: '' }),
  }),
];
