import { randomInt } from 'node:crypto';
import { type AnyFunction, type Context, defineCallable, InvocationError, param } from '@brine/plugin';
import type { Value } from '@brine/values';
import { findSdbEntry, parseSdbUri, type SdbScope } from './lookup.ts';

type Caller = SdbScope & Pick<Context, 'warn'>;

const uri = param.value();

function whyUnusable(given: Value): string {
  if (typeof given !== 'string' || !given.startsWith('sdb://')) return 'SDB uri must start with "sdb://"';
  const profile = parseSdbUri(given)?.profile;
  if (profile === undefined) return 'SDB uri must have a profile name as a first part of the uri before the /';
  return `SDB profile "${profile}" wasnt found in the minion configuration`;
}

/** They serve both as execution functions and as runners. */
export const sdbFunctions: readonly AnyFunction<Caller>[] = [
  defineCallable({
    name: 'sdb.get',
    doc: 'Gives the value that `sdb://PROFILE/KEY` names, or None. A URI without such a profile is given back, unless `strict` is set.',
    params: { uri, strict: param.flag(false) },
    run(caller: Caller, args) {
      const entry = findSdbEntry(caller, args.uri);
      if (!entry && args.strict) throw new InvocationError(whyUnusable(args.uri));
      return entry ? entry.get() : args.uri;
    },
  }),
  defineCallable({
    name: 'sdb.set',
    doc: 'Stores a value at `sdb://PROFILE/KEY`. False if there is no such profile.',
    params: { uri, value: param.value() },
    run: (caller: Caller, args) => findSdbEntry(caller, args.uri)?.set(args.value) ?? false,
  }),
  defineCallable({
    name: 'sdb.delete',
    doc: 'Removes the key at `sdb://PROFILE/KEY`. False if there is no such profile or key.',
    params: { uri },
    run: (caller: Caller, args) => findSdbEntry(caller, args.uri)?.delete() ?? false,
  }),
  defineCallable({
    name: 'sdb.get_or_set_hash',
    doc: 'Gives the value at `sdb://PROFILE/KEY`, after storing random characters there if it has none.',
    params: { uri, length: param.integer(8), chars: param.text('abcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*(-_=+)') },
    run(caller: Caller, args) {
      const entry = findSdbEntry(caller, args.uri);
      // Salt would give the URI itself as the password.
      if (!entry) throw new InvocationError(whyUnusable(args.uri));
      const stored = entry.get();
      if (stored !== null) return stored;
      const chars = [...args.chars];
      if (chars.length === 0) throw new InvocationError("'chars' is empty");
      entry.set(Array.from({ length: args.length }, () => chars[randomInt(chars.length)]).join(''));
      return entry.get();
    },
  }),
];
