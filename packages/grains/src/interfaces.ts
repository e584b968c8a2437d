import { Dict, type Fields, type Value } from '@brine/values';
import { listLinks } from './links.ts';
import { fieldsOf, type Probe } from './probe.ts';

interface NetworkInterface {
  readonly name: string;
  readonly hardwareAddress: string | undefined;
  /** Primary addresses come first. */
  readonly addresses: readonly string[];
}

export const isV6 = (address: string): boolean => address.includes(':');
export const isV4 = (address: string): boolean => !isV6(address);

export function interfaceGrains(probe: Probe): Fields {
  const interfaces = listLinks(probe).map((link) => ({
    ...link,
    addresses: link.addresses
      .toSorted((a, b) => Number(a.secondary) - Number(b.secondary))
      .map(({ address }) => address),
  }));
  const byName = (pick: (entry: NetworkInterface) => Value | undefined): Dict =>
    new Dict(
      interfaces.flatMap((entry) => {
        const value = pick(entry);
        return value === undefined ? [] : [[entry.name, value] as const];
      }),
    );
  const all = [...new Set(interfaces.flatMap(({ addresses }) => addresses))];
  all.sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1));
  const [ip4_gw, ip6_gw] = [gatewayV4(probe), gatewayV6(probe)];
  return {
    hwaddr_interfaces: byName(({ hardwareAddress }) => hardwareAddress),
    ip_interfaces: byName(({ addresses }) => [...addresses]),
    ip4_interfaces: byName(({ addresses }) => addresses.filter(isV4)),
    ip6_interfaces: byName(({ addresses }) => addresses.filter(isV6)),
    ipv4: all.filter(isV4),
    ipv6: all.filter(isV6),
    ip_gw: ip4_gw !== false || ip6_gw !== false,
    ip4_gw,
    ip6_gw,
  };
}

/** Text that sorts as the address's number does. */
function sortKey(address: string): string {
  const missing = ':0'.repeat(8 - address.split(':').filter(Boolean).length);
  const parts = address.replace('::', `${missing}:`).split(/[.:]/).filter(Boolean);
  return parts.map((part) => part.padStart(4, '0')).join('');
}

function routes(probe: Probe, path: string): string[][] {
  return (probe.read(path) ?? '').split('\n').map(fieldsOf);
}

/** The default route's gateway; true if the route has none, and false if there is no such route. */
function gatewayV4(probe: Probe): string | boolean {
  const route = routes(probe, '/proc/net/route').find((fields) => fields[1] === '00000000' && fields[7] === '00000000');
  if (!route) return false;
  // The kernel prints the address's bytes as one native integer.
  const bytes = new Uint8Array(Uint32Array.of(Number.parseInt(route[2] ?? '', 16)).buffer);
  return bytes.some(Boolean) ? bytes.join('.') : true;
}

function gatewayV6(probe: Probe): string | boolean {
  const route = routes(probe, '/proc/net/ipv6_route').find((fields) => fields[1] === '00' && fields[9] !== 'lo');
  if (!route) return false;
  const groups = route[4]?.match(/.{4}/g) ?? [];
  const address = new URL(`http://[${groups.join(':')}]`).hostname.slice(1, -1);
  return address === '::' ? true : address;
}
