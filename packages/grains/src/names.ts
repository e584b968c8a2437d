import { hostname } from 'node:os';
import { hostsEntriesFor, readHostsFile } from '@brine/host';
import type { Fields } from '@brine/values';
import { isV4, isV6 } from './interfaces.ts';
import { fieldsOf, type Probe } from './probe.ts';

/** The host's names as far as /etc/hosts tells. `resolveNetworkGrains` asks DNS for the rest. */
export function nameGrains(): Fields {
  const hosts = readHostsFile();
  const fqdn = hostsEntriesFor(hostname(), hosts)[0]?.names[0] ?? hostname();
  const addresses = hostsEntriesFor(fqdn, hosts).map(({ address }) => address);
  return { localhost: hostname(), ...fqdnGrains(fqdn, addresses), fqdns: [] };
}

export function fqdnGrains(fqdn: string, addresses: readonly string[]): Fields {
  const [host, ...domain] = fqdn.split('.');
  const distinct = [...new Set(addresses)];
  return { fqdn, host, domain: domain.join('.'), fqdn_ip4: distinct.filter(isV4), fqdn_ip6: distinct.filter(isV6) };
}

export function resolverGrains(probe: Probe): Fields {
  const text = probe.read('/run/systemd/resolve/resolv.conf') ?? probe.read('/etc/resolv.conf');
  if (text === undefined) return {};
  const lines = text.split('\n').map((line) => fieldsOf(line.replace(/(?:^|\s)[#;].*/, '')));
  const all = (directive: string): string[][] =>
    lines.filter(([first]) => first?.toLowerCase() === directive).map((line) => line.slice(1));
  const firstWords = (directive: string): string[] => [...new Set(all(directive).flatMap(([first]) => first ?? []))];
  const nameservers = firstWords('nameserver');
  return {
    dns: {
      nameservers,
      ip4_nameservers: nameservers.filter(isV4),
      ip6_nameservers: nameservers.filter(isV6),
      sortlist: all('sortlist').flat(),
      domain: firstWords('domain').at(-1) ?? '',
      search: all('search').at(-1) ?? [],
      options: firstWords('options'),
    },
  };
}
