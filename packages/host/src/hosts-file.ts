import { readTextIfExists } from './files.ts';

export interface HostsEntry {
  readonly address: string;
  /** The canonical name comes first. */
  readonly names: readonly string[];
}

/** The lines of /etc/hosts: what is known of names without asking the network. */
export function readHostsFile(path = '/etc/hosts'): HostsEntry[] {
  return (readTextIfExists(path) ?? '').split('\n').flatMap((line) => {
    const [address = '', ...names] = line.replace(/#.*/, '').trim().split(/\s+/);
    return names.length > 0 ? { address, names } : [];
  });
}

export function hostsEntriesFor(name: string, entries: readonly HostsEntry[]): HostsEntry[] {
  return entries.filter(({ names }) => names.some((other) => other.toLowerCase() === name.toLowerCase()));
}
