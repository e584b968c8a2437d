import { networkInterfaces } from 'node:os';
import { attempt, hostProbe, type Probe } from './probe.ts';

export interface LinkAddress {
  readonly address: string;
  readonly prefixLength: number;
  readonly secondary: boolean;
  readonly broadcast?: string;
  readonly label?: string;
  readonly scope?: string;
}

export interface Link {
  readonly name: string;
  readonly up: boolean;
  /** The link that carries this one, or its other end. */
  readonly parent?: string;
  readonly hardwareAddress: string | undefined;
  readonly addresses: readonly LinkAddress[];
}

/** The host's network interfaces, in the kernel's order. */
export function listLinks(probe: Probe = hostProbe()): Link[] {
  return askIproute(probe) ?? askNode(probe);
}

interface IprouteLink {
  readonly ifname: string;
  readonly flags?: readonly string[];
  readonly link?: string | null;
  readonly link_index?: number;
  readonly address?: string;
  readonly addr_info?: readonly {
    readonly local?: string;
    readonly prefixlen: number;
    readonly secondary?: boolean;
    readonly broadcast?: string;
    readonly label?: string;
    readonly scope?: string;
  }[];
}

/** Preferred, because Node hides the addresses of a link without a carrier, such as an idle bridge. */
function askIproute(probe: Probe): Link[] | undefined {
  const links = attempt(() => JSON.parse(probe.run('ip', '-json', 'address') ?? '') as IprouteLink[]);
  return links?.map(({ ifname, flags = [], link, link_index, address, addr_info = [] }) => ({
    name: ifname,
    up: flags.includes('UP'),
    parent: link === null ? 'NONE' : (link ?? (link_index === undefined ? undefined : `if${link_index}`)),
    hardwareAddress: address,
    addresses: addr_info.flatMap(({ local, prefixlen, secondary = false, broadcast, label, scope }) =>
      local === undefined ? [] : { address: local, prefixLength: prefixlen, secondary, broadcast, label, scope },
    ),
  }));
}

const IFF_UP = 1;

function askNode(probe: Probe): Link[] {
  const labelled = Object.entries(attempt(networkInterfaces) ?? {});
  const attribute = (name: string, file: string): string | undefined =>
    probe.read(`/sys/class/net/${name}/${file}`)?.trim() || undefined;
  const addressesOf = (name: string): LinkAddress[] =>
    labelled
      .filter(([label]) => label.split(':')[0] === name)
      .flatMap(([label, entries = []]) =>
        entries.map(({ address, cidr, internal, scopeid }) => ({
          address,
          prefixLength: Number(cidr?.split('/')[1] ?? 0),
          secondary: false,
          label,
          scope: internal ? 'host' : scopeid ? 'link' : 'global',
        })),
      );
  return probe
    .list('/sys/class/net')
    .filter((name) => attribute(name, 'ifindex'))
    .sort((a, b) => Number(attribute(a, 'ifindex')) - Number(attribute(b, 'ifindex')))
    .map((name) => ({
      name,
      up: (Number(attribute(name, 'flags')) & IFF_UP) !== 0,
      hardwareAddress: attribute(name, 'address'),
      addresses: addressesOf(name),
    }));
}
