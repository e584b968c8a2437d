import { defineFunction, param } from '@brine/plugin';
import type { Literal } from '@brine/values';
import { optionalText } from '../accounts/params.ts';
import { wantedHostParams } from './host-states.ts';
import {
  type HostKey,
  hashHosts,
  KnownHostsError,
  locate,
  removeHost,
  scanKeys,
  setHost,
  statusOfHost,
  storedKeys,
} from './known-hosts.ts';

const { fingerprint, key, port, enc, config, hash_known_hosts, timeout, fingerprint_hash_type } = wantedHostParams;
const user = optionalText(null);
const hostname = optionalText(null);

function reporting(action: () => Literal): Literal {
  try {
    return action();
  } catch (error) {
    if (error instanceof KnownHostsError) return { status: 'error', error: error.message };
    throw error;
  }
}

function withHost<A extends { hostname: string | null }>(args: A): A & { hostname: string } {
  if (!args.hostname) throw new KnownHostsError('hostname argument required');
  return { ...args, hostname: args.hostname };
}

const orNone = (entries: HostKey[]): HostKey[] | null => (entries.length > 0 ? entries : null);

export const hostFunctions = [
  defineFunction({
    name: 'ssh.get_known_host_entries',
    doc: "A host's entries in a known-hosts file, or None.",
    params: { user: optionalText(null), hostname: param.text(), config, port, fingerprint_hash_type },
    run: (_, args) => reporting(() => orNone(storedKeys(locate(args), args))),
  }),
  defineFunction({
    name: 'ssh.recv_known_host_entries',
    doc: 'The keys that a host offers, or None.',
    params: { hostname: param.text(), enc, port, hash_known_hosts, timeout, fingerprint_hash_type },
    run: (_, args) => orNone(scanKeys(args)),
  }),
  defineFunction({
    name: 'ssh.check_known_host',
    doc: 'Says what storing this key would mean: `add`, `update` or `exists`.',
    params: { user, hostname, key, fingerprint, config, port, fingerprint_hash_type },
    run: (_, args) => reporting(() => statusOfHost(storedKeys(locate(args), withHost(args)), args)),
  }),
  defineFunction({
    name: 'ssh.set_known_host',
    doc: "Stores a host's key in a known-hosts file, fetching it from the host unless `key` is given.",
    params: { user, hostname, ...wantedHostParams },
    run: (_, args) => reporting(() => setHost(locate(args), withHost(args))),
  }),
  defineFunction({
    name: 'ssh.rm_known_host',
    doc: "Takes a host's keys out of a known-hosts file.",
    params: { user, hostname, config, port },
    run: (_, args) => reporting(() => ({ status: 'removed', comment: removeHost(locate(args), withHost(args)) })),
  }),
  defineFunction({
    name: 'ssh.hash_known_hosts',
    doc: 'Hashes every host name in a known-hosts file.',
    params: { user, config },
    run: (_, args) => reporting(() => ({ status: 'updated', comment: hashHosts(locate(args)) })),
  }),
];
