import { isInt, PyError, type Value } from '@brine/values';
import { formatIp, type IpAddress, type IpNetwork, networkContains, parseIp, parseNetwork } from './ip.ts';

/** An address, alone or with the network that it is in. */
export interface Host {
  readonly address: IpAddress;
  readonly network: IpNetwork;
  /** The canonical form, with a prefix length only if one was written. */
  readonly text: string;
}

export function readHost(value: Value): Host | undefined {
  if (isInt(value) && value >= 0 && value < 2 ** 128) {
    return readHost(formatIp({ version: value < 2 ** 32 ? 4 : 6, value: BigInt(value) }));
  }
  if (typeof value !== 'string') return undefined;
  const network = parseNetwork(value, false);
  const address = parseIp(value.split('/', 1).join());
  if (!network || !address) return undefined;
  return { address, network, text: formatIp(address) + (value.includes('/') ? `/${network.prefixLength}` : '') };
}

export function hostBits({ address, prefixLength }: IpNetwork): bigint {
  return BigInt((address.version === 4 ? 32 : 128) - prefixLength);
}

/** The special-purpose blocks, as Python 3.11's `ipaddress` lists them. */
const BLOCKS: Readonly<Record<string, string>> = {
  private: `0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/29 192.0.0.170/31 192.0.2.0/24
    192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4
    ::1 :: 100::/64 2001::/23 2001:db8::/32 fc00::/7 fe80::/10`,
  reserved: `240.0.0.0/4 ::/8 100::/8 200::/7 400::/6 800::/5 1000::/4 4000::/2 8000::/2 c000::/3 e000::/4 f000::/5
    f800::/6 fe00::/9`,
  multicast: '224.0.0.0/4 ff00::/8',
  loopback: '127.0.0.0/8 ::1',
  link_local: '169.254.0.0/16 fe80::/10',
  site_local: 'fec0::/10',
  unspecified: '0.0.0.0 ::',
};

const SPELLINGS: ReadonlyMap<string, string> = new Map([
  ['lo', 'loopback'],
  ['ll', 'link_local'],
  ['linklocal', 'link_local'],
  ['link-local', 'link_local'],
  ['sl', 'site_local'],
  ['site-local', 'site_local'],
]);

/** Whether an address has one of the properties that the filters' `options` name. Salt ignores an unknown one. */
export function hasProperty(host: Host, option: string): boolean {
  if (option === 'public' || option === 'global') return !hasProperty(host, 'private');
  const name = SPELLINGS.get(option) ?? option;
  if (!Object.hasOwn(BLOCKS, name)) return true;
  const { version, value } = host.address;
  if (version === 6 && (name === 'loopback' || name === 'unspecified') && hostBits(host.network) > 0n) return false;
  const mapped = name === 'private' && value >> 32n === 0xffffn;
  const address: IpAddress = mapped ? { version: 4, value: value & 0xffffffffn } : host.address;
  return (BLOCKS[name] as string)
    .split(/\s+/)
    .some((block) => networkContains(parseNetwork(block) as IpNetwork, address));
}

export function macToBytes(written: string): Buffer {
  const digits = written.length === 17 ? written.replaceAll(written.charAt(2), '') : written;
  if (!/^[\da-f]{12}$/i.test(digits)) throw new PyError('ValueError', 'Invalid MAC address');
  return Buffer.from(digits, 'hex');
}
