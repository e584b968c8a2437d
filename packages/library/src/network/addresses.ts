// Arithmetic on addresses. Nothing here looks at the host.
import {
  formatIp,
  type Host,
  hasProperty,
  hostBits,
  type IpAddress,
  type IpNetwork,
  networkContains,
  parseNetwork,
  readHost,
} from '@brine/match';
import { type Context, defineFunction, param } from '@brine/plugin';
import { PyError, repr, type Value } from '@brine/values';

export function requireAddress(value: Value): Host {
  const host = readHost(value);
  if (host && !host.text.includes('/')) return host;
  throw new PyError('ValueError', `${repr(value)} does not appear to be an IPv4 or IPv6 address`);
}

export function requireNetwork(text: string): IpNetwork {
  const network = parseNetwork(text, false);
  if (!network) throw new PyError('ValueError', `${repr(text)} does not appear to be an IPv4 or IPv6 network`);
  return network;
}

export function formatNetwork({ address, prefixLength }: IpNetwork): string {
  return `${formatIp(address)}/${prefixLength}`;
}

export function netmaskOf(network: IpNetwork): string {
  const value = ((1n << BigInt(network.prefixLength)) - 1n) << hostBits(network);
  return formatIp({ version: network.address.version, value });
}

/** A test for membership. As in Salt, a bad network is logged and holds nothing. */
export function subnetTest(context: Context, cidr: string): (address: IpAddress) => boolean {
  const network = parseNetwork(cidr);
  if (!network) context.log.error(`Invalid CIDR '${cidr}'`);
  return (address) => network !== undefined && networkContains(network, address);
}

function reversePointer({ version, value }: IpAddress): string {
  if (version === 4) return `${formatIp({ version, value }).split('.').reverse().join('.')}.in-addr.arpa`;
  return `${[...value.toString(16).padStart(32, '0')].reverse().join('.')}.ip6.arpa`;
}

export const addressFunctions = [
  defineFunction({
    name: 'network.calc_net',
    doc: 'Returns the network that an address is in, in CIDR form. Give the mask after a slash or as `netmask`.',
    params: { ip_addr: param.text(), netmask: param.text(null) },
    run: (_, { ip_addr, netmask }) =>
      formatNetwork(requireNetwork(netmask === null ? ip_addr : `${ip_addr}/${netmask}`)),
  }),
  defineFunction({
    name: 'network.convert_cidr',
    doc: 'Returns the first address, the mask and the broadcast address of a network.',
    params: { cidr: param.text() },
    run(_, { cidr }) {
      const network = requireNetwork(cidr);
      const last = { ...network.address, value: network.address.value + (1n << hostBits(network)) - 1n };
      return { network: formatIp(network.address), netmask: netmaskOf(network), broadcast: formatIp(last) };
    },
  }),
  defineFunction({
    name: 'network.ip_in_subnet',
    doc: 'Tells whether an address, or any of a list, lies in a network.',
    params: { ip_addr: param.texts(), cidr: param.text() },
    run: (context, { ip_addr, cidr }) =>
      ip_addr.map((text) => requireAddress(text).address).some(subnetTest(context, cidr)),
  }),
  defineFunction({
    name: 'network.is_private',
    doc: 'Tells whether an address is set aside for private use.',
    params: { ip_addr: param.value() },
    run: (_, { ip_addr }) => hasProperty(requireAddress(ip_addr), 'private'),
  }),
  defineFunction({
    name: 'network.is_loopback',
    doc: 'Tells whether an address is a loopback address.',
    params: { ip_addr: param.value() },
    run: (_, { ip_addr }) => hasProperty(requireAddress(ip_addr), 'loopback'),
  }),
  defineFunction({
    name: 'network.reverse_ip',
    doc: 'Returns the name under which DNS keeps the PTR record of an address.',
    params: { ip_addr: param.value() },
    run: (_, { ip_addr }) => reversePointer(requireAddress(ip_addr).address),
  }),
  defineFunction({
    name: 'network.iphexval',
    doc: 'Returns an IPv4 address, or its first octets, in hexadecimal.',
    params: { ip: param.text() },
    run(_, { ip }) {
      const octets = ip.split('.');
      const odd = octets.find((octet) => !/^\d+$/.test(octet));
      if (odd !== undefined) throw new PyError('ValueError', `invalid literal for int() with base 10: ${repr(odd)}`);
      return octets.map((octet) => Number(octet).toString(16).toUpperCase().padStart(2, '0')).join('');
    },
  }),
];
