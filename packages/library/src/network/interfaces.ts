import { type Link, type LinkAddress, listLinks } from '@brine/grains';
import { formatIp, type Host, hasProperty, hostBits, type IpNetwork, readHost } from '@brine/match';
import { type Context, defineFunction, param } from '@brine/plugin';
import { Dict, dict, type Fields, fnmatch, int, type Literal, type Value } from '@brine/values';
import { formatNetwork, netmaskOf, requireNetwork, subnetTest } from './addresses.ts';

type Version = 4 | 6;

const versionOf = ({ address }: LinkAddress): Version => (address.includes(':') ? 6 : 4);

function describeAddress(link: Link, entry: LinkAddress): Fields {
  const { address, prefixLength, broadcast = null, label = link.name, scope = null } = entry;
  if (versionOf(entry) === 6) return { address, prefixlen: String(prefixLength), scope };
  return { address, netmask: netmaskOf(requireNetwork(`${address}/${prefixLength}`)), broadcast, label };
}

function primaryV4(link: Link): LinkAddress[] {
  return link.addresses.filter((entry) => versionOf(entry) === 4 && !entry.secondary);
}

function describeLink(link: Link): Dict {
  const description = dict({ up: link.up, parent: link.parent, hwaddr: link.hardwareAddress });
  for (const entry of link.addresses) {
    const type = versionOf(entry) === 4 ? 'inet' : 'inet6';
    const key = entry.secondary ? 'secondary' : type;
    const fields = dict({ type: entry.secondary ? type : undefined, ...describeAddress(link, entry) });
    description.set(key, [...((description.get(key) ?? []) as Value[]), fields]);
  }
  return description;
}

interface Selection {
  /** Globs, in a list or separated by commas. */
  readonly interface?: readonly string[] | null;
  readonly include_loopback?: boolean;
}

/** This host's addresses of one version, in numeric order. */
export function ownHosts(version: Version, selection: Selection = {}, links = listLinks()): Host[] {
  const patterns = selection.interface?.flatMap((text) => text.split(',')) ?? ['*'];
  return links
    .filter(({ name }) => patterns.some((pattern) => fnmatch(name, pattern.trim())))
    .flatMap(({ addresses }) => addresses.filter((entry) => versionOf(entry) === version))
    .flatMap(({ address, prefixLength }) => readHost(`${address}/${prefixLength}`) ?? [])
    .filter((host) => selection.include_loopback || !hasProperty(host, 'loopback'))
    .sort((a, b) => Number(a.address.value - b.address.value));
}

function addressesWithin(context: Context, hosts: Host[], cidr: string | null): string[] {
  const addresses = hosts.map(({ address }) => address);
  return [...new Set((cidr ? addresses.filter(subnetTest(context, cidr)) : addresses).map(formatIp))];
}

function networksOf(hosts: Host[], verbose = false): Literal {
  const networks = hosts
    .map(({ network }) => network)
    .sort((a, b) => Number(a.address.value - b.address.value) || a.prefixLength - b.prefixLength);
  const describe = (network: IpNetwork): Dict =>
    dict({
      address: formatIp(network.address),
      netmask: netmaskOf(network),
      num_addresses: int(1n << hostBits(network)),
      prefixlen: network.prefixLength,
    });
  const byName = new Dict(networks.map((network) => [formatNetwork(network), describe(network)]));
  return verbose ? byName : byName.keys();
}

/** Salt answers for an unknown interface with a sentence, not an error. */
function aboutLink(name: string, describe: (link: Link) => Literal): Literal {
  const links = listLinks();
  const link = links.find((candidate) => candidate.name === name);
  if (link) return describe(link);
  return `Interface "${name}" not in available interfaces: "${links.map((other) => other.name).join('", "')}"`;
}

const selectionParams = { interface: param.texts(null), include_loopback: param.flag(false) };

export const interfaceFunctions = [
  defineFunction({
    name: 'network.interfaces',
    doc: 'Describes every network interface: whether it is up, its hardware address and its IP addresses.',
    params: {},
    run: () => new Dict(listLinks().map((link) => [link.name, describeLink(link)])),
  }),
  defineFunction({
    name: 'network.hw_addr',
    aliases: ['network.hwaddr'],
    doc: 'Returns the hardware address of an interface.',
    params: { iface: param.text() },
    run: (_, { iface }) => aboutLink(iface, (link) => link.hardwareAddress ?? ''),
  }),
  defineFunction({
    name: 'network.interface',
    doc: 'Describes the primary IPv4 addresses of an interface.',
    params: { iface: param.text() },
    run: (_, { iface }) => aboutLink(iface, (link) => describeLink(link).get('inet') ?? ''),
  }),
  defineFunction({
    name: 'network.interface_ip',
    doc: 'Returns the first IPv4 address of an interface.',
    params: { iface: param.text() },
    run: (_, { iface }) => aboutLink(iface, (link) => primaryV4(link)[0]?.address ?? ''),
  }),
  defineFunction({
    name: 'network.ifacestartswith',
    doc: 'Lists the interfaces with an IPv4 address that begins with the given text.',
    params: { cidr: param.text() },
    run: (_, { cidr }) =>
      listLinks().flatMap((link) =>
        primaryV4(link).flatMap(({ address, label = link.name }) => (address.startsWith(cidr) ? label : [])),
      ),
  }),
  defineFunction({
    name: 'network.ip_addrs',
    aliases: ['network.ipaddrs'],
    doc: "Lists this host's IPv4 addresses. Narrow them by `interface` globs, and by `cidr` or else a `type` of `public` or `private`.",
    params: { ...selectionParams, cidr: param.text(null), type: param.text(null) },
    run(context, args) {
      const { cidr, type } = args;
      const isByType = !cidr && (type === 'public' || type === 'private');
      const hosts = ownHosts(4, args).filter((host) => !isByType || hasProperty(host, type));
      return addressesWithin(context, hosts, cidr);
    },
  }),
  defineFunction({
    name: 'network.ip_addrs6',
    aliases: ['network.ipaddrs6'],
    doc: "Lists this host's IPv6 addresses. Narrow them by `interface` globs and by `cidr`.",
    params: { ...selectionParams, cidr: param.text(null) },
    run: (context, args) => addressesWithin(context, ownHosts(6, args), args.cidr),
  }),
  ...([4, 6] as const).map((version) =>
    defineFunction({
      name: version === 4 ? 'network.ip_networks' : 'network.ip_networks6',
      doc: `Lists the IPv${version} networks that this host is on. With \`verbose\`, it gives the mask and size of each.`,
      params: { ...selectionParams, verbose: param.flag(false) },
      run: (_, args) => networksOf(ownHosts(version, args), args.verbose),
    }),
  ),
  defineFunction({
    name: 'network.subnets',
    doc: 'Lists the IPv4 networks of all interfaces, or of those named, without loopback.',
    params: { interfaces: param.texts(null) },
    run: (_, { interfaces }) => networksOf(ownHosts(4, { interface: interfaces })),
  }),
  defineFunction({
    name: 'network.subnets6',
    doc: 'Lists the IPv6 networks of all interfaces, without loopback.',
    params: {},
    run: () => networksOf(ownHosts(6)),
  }),
  defineFunction({
    name: 'network.in_subnet',
    doc: 'Tells whether this host has an address in a network. Loopback addresses do not count.',
    params: { cidr: param.text() },
    run: (context, { cidr }) =>
      ownHosts(cidr.includes(':') ? 6 : 4)
        .map(({ address }) => address)
        .some(subnetTest(context, cidr)),
  }),
];
