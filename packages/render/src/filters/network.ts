import { randomBytes } from 'node:crypto';
import { runProgram } from '@brine/host';
import { type Callable, define, PyIterator, textOf, toList, Undefined } from '@brine/jinja';
import {
  formatIp,
  type Host,
  hasProperty,
  hostBits,
  type IpNetwork,
  macToBytes,
  networkContains,
  parseIp,
  parseNetwork,
  readHost,
} from '@brine/match';
import { Dict, int, PyError, repr, sequenceItems, truthy, type Value } from '@brine/values';
import { text } from './arguments.ts';

const MAX_HOSTS = 2 ** 20;

export function networkFilters(): Callable[] {
  const versions = [
    ['ipaddr', 'is_ip', null],
    ['ipv4', 'is_ipv4', 4],
    ['ipv6', 'is_ipv6', 6],
  ] as const;
  return [
    ...versions.flatMap(([filter, test, version]) => [
      define(filter, ['value', ['options', null]], (value, options) => {
        const hosts = select(value, options, version).map((host) => host.text);
        return listOf(value) ? hosts : (hosts[0] ?? null);
      }),
      define(test, ['ip_addr', ['options', null]], (value, options) => accepted(value, options, version) !== undefined),
    ]),
    hostFilter('ip_host', ({ address, network }) => `${formatIp(address)}/${network.prefixLength}`),
    hostFilter('network_size', ({ network }) => int(1n << hostBits(network))),
    hostFilter('network_hosts', ({ network }) => usableHosts(network)),
    define('ipwrap', ['data'], (data) => sequenceItems(data)?.map(bracketed) ?? bracketed(data)),
    define('filter_by_networks', ['values', 'networks'], filterByNetworks),
    define(
      'gen_mac',
      ['prefix'],
      (prefix) => text(prefix) + randomBytes(3).toString('hex').toUpperCase().replace(/../g, ':$&'),
    ),
    define('mac_str_to_bytes', ['mac_str'], (mac) => macToBytes(text(mac))),
    define('dns_check', ['addr', 'port', ['safe', false], ['ipv6', null]], (name, _port, _safe, ipv6) =>
      resolve(text(name), ipv6),
    ),
  ];
}

function listOf(value: Value): boolean {
  return value instanceof PyIterator || sequenceItems(value) !== undefined;
}

function accepted(value: Value, options: Value, version: Value): Host | undefined {
  if (value instanceof Undefined && value.strict) value.fail();
  const host = readHost(textOf(value) ?? value);
  if (!host || (truthy(version) && host.address.version !== version)) return undefined;
  const wanted = truthy(options) ? text(options).split(',') : [];
  return wanted.every((option) => hasProperty(host, option.trim())) ? host : undefined;
}

/** The addresses in a string or a list that pass, with IPv4 before IPv6. */
function select(value: Value, options: Value, version: Value): Host[] {
  const candidates = listOf(value) ? toList(value) : textOf(value) === undefined ? [] : [value];
  const hosts = candidates.flatMap((candidate) => accepted(candidate, options, version) ?? []);
  return hosts.sort((a, b) => a.address.version - b.address.version);
}

function hostFilter(name: string, describe: (host: Host) => Value): Callable {
  return define(name, ['value', ['options', null], ['version', null]], (value, options, version) => {
    const results = select(value, options, version).map(describe);
    return listOf(value) && results.length > 0 ? results : (results[0] ?? null);
  });
}

/** All but the network's own address and, in IPv4, its broadcast address. The smallest networks have neither. */
function usableHosts(network: IpNetwork): string[] {
  const { address } = network;
  const size = 2 ** Number(hostBits(network));
  if (size > MAX_HOSTS) {
    throw new PyError('OverflowError', `network_hosts lists at most ${MAX_HOSTS} addresses; this network is larger`);
  }
  const [first, length] = size <= 2 ? [0, size] : [1, size - (address.version === 4 ? 2 : 1)];
  return Array.from({ length }, (_, index) => formatIp({ ...address, value: address.value + BigInt(first + index) }));
}

function bracketed(value: Value): Value {
  const address = parseIp(textOf(value) ?? '');
  return address?.version === 6 ? `[${formatIp(address)}]` : value;
}

function filterByNetworks(values: Value, networks: Value): Value {
  if (networks === null) return values;
  const parsed = toList(networks).map((network) => parseNetwork(text(network)) ?? invalid(network, 'network'));
  const keep = (addresses: Value): Value[] =>
    toList(addresses).flatMap((written) => {
      const address = parseIp(text(written)) ?? invalid(written, 'address');
      return parsed.filter((network) => networkContains(network, address)).map(() => written);
    });
  return values instanceof Dict ? new Dict(Array.from(values, ([name, list]) => [name, keep(list)])) : keep(values);
}

function invalid(value: Value, kind: string): never {
  throw new PyError('ValueError', `${repr(value)} does not appear to be an IPv4 or IPv6 ${kind}`);
}

/** The resolver's first address for a name. */
function resolve(name: string, ipv6: Value): Value {
  if (parseIp(name)) return bracketed(name);
  const databases = ipv6 === null ? ['ahosts'] : truthy(ipv6) ? ['ahostsv6', 'ahostsv4'] : ['ahostsv4'];
  for (const database of databases) {
    const [address = ''] = runProgram('getent', [database, '--', name]).stdout.split(' ', 1);
    // For IPv6, getent makes up mapped addresses where a name has none.
    if (parseIp(address) && !address.startsWith('::ffff:')) return bracketed(address);
  }
  throw new PyError('SaltClientError', `DNS lookup or connection check of '${name}' failed.`);
}
