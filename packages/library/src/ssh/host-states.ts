import { findUser } from '@brine/host';
import { defineState, type Outcome, param, reporting, StateFailure, succeeded } from '@brine/plugin';
import { optionalInteger, optionalText } from '../accounts/params.ts';
import { guarded } from '../file/define.ts';
import { isAbsolute } from '../file/paths.ts';
import {
  checkWanted,
  configOrDefault,
  type HostsFile,
  locate,
  removeHost,
  setHost,
  statusOfHost,
  storedKeys,
  type WantedHost,
} from './known-hosts.ts';

/** The parameters that follow the host and the user, in the state and in its function. */
export const wantedHostParams = {
  fingerprint: optionalText(null),
  key: optionalText(null),
  port: optionalInteger(null),
  enc: optionalText(null),
  config: optionalText(null),
  hash_known_hosts: param.flag(true),
  timeout: param.integer(5),
  fingerprint_hash_type: optionalText(null),
};

function shownPath({ user, config }: { user: string | null; config: string | null }): string {
  const path = configOrDefault(user, config);
  if (!user && !isAbsolute(path)) throw new StateFailure('If not specifying a "user", specify an absolute "config".');
  return path;
}

function save(file: HostsFile, wanted: WantedHost, shown: string): Outcome {
  const { hostname, key, fingerprint, enc } = wanted;
  const result = setHost(file, wanted);
  if (result.status === 'exists') return succeeded(`${hostname} already exists in ${shown}`);
  const saved = (what: string, detail = ''): Outcome =>
    succeeded(`${hostname}'s ${what} saved to ${shown}${detail}`, { old: result.old, new: result.new });
  if (key) return saved('key', ` (key: ${key})`);
  if (fingerprint) return saved('key', ` (fingerprint: ${fingerprint})`);
  return enc ? saved(`${enc} key`, ` (key: ${result.new[0]?.key})`) : saved('key(s)');
}

export const hostStates = [
  defineState({
    name: 'ssh_known_hosts.present',
    doc: "Keeps a host's key in a known-hosts file. Without `key` it is fetched from the host, and checked against `fingerprint` if that is given.",
    params: { name: param.text(), user: optionalText(null), ...wantedHostParams },
    plan: (context, args) =>
      guarded(() => {
        const shown = shownPath(args);
        const wanted = { ...args, hostname: args.name };
        checkWanted(wanted);
        const file = locate(args);
        const status = statusOfHost(storedKeys(file, wanted), wanted);
        // A dry run does not contact the host, so it takes a stored key for the current one.
        if (status === 'exists' && context.test) return succeeded(`Host ${args.name} is already in ${shown}`);
        return {
          comment: `Key for ${args.name} is set to be ${status === 'add' ? 'added to' : 'updated in'} ${shown}`,
          apply: () => save(file, wanted, shown),
        };
      }),
  }),
  defineState({
    name: 'ssh_known_hosts.absent',
    doc: "Takes a host's keys out of a known-hosts file.",
    params: { name: param.text(), user: optionalText(null), config: optionalText(null) },
    plan: (_, args) =>
      guarded(() => {
        const shown = shownPath(args);
        const host = { hostname: args.name, port: null, fingerprint_hash_type: null };
        const old = args.user && !findUser(args.user) ? [] : storedKeys(locate(args), host);
        if (old.length === 0) return succeeded('Host is already absent');
        return {
          comment: `Key for ${args.name} is set to be removed from ${shown}`,
          foresee: reporting({ old, new: null }),
          apply: () => succeeded(removeHost(locate(args), host), { old, new: null }),
        };
      }),
  }),
];
