/** An IPv4 or IPv6 address, read by the rules of Python's `ipaddress`. */
export interface IpAddress {
  readonly version: 4 | 6;
  readonly value: bigint;
  /** The zone of an IPv6 address: `eth0` in `fe80::1%eth0`. */
  readonly scope?: string;
}

export interface IpNetwork {
  /** The network's first address. */
  readonly address: IpAddress;
  readonly prefixLength: number;
}

const BITS = { 4: 32, 6: 128 } as const;

export function parseIp(text: string): IpAddress | undefined {
  const v4 = parseV4(text);
  if (v4 !== undefined) return { version: 4, value: v4 };
  const [, address = '', scope] = /^([^%]+)(?:%([^%/]+))?$/.exec(text) ?? [];
  const value = parseV6(address);
  return value === undefined ? undefined : { version: 6, value, scope };
}

function parseV4(text: string): bigint | undefined {
  const octets = text.split('.');
  // A leading zero is refused, since some programs read it as octal.
  if (octets.length !== 4 || !octets.every((octet) => /^(?:0|[1-9]\d{0,2})$/.test(octet) && Number(octet) < 256)) {
    return undefined;
  }
  return octets.reduce((value, octet) => (value << 8n) | BigInt(octet), 0n);
}

function parseV6(text: string): bigint | undefined {
  const tailStart = text.lastIndexOf(':') + 1;
  const v4 = parseV4(text.slice(tailStart));
  const hex = v4 === undefined ? text : text.slice(0, tailStart) + hexGroups(v4, 2).join(':');
  const [left = [], right, extra] = hex.split('::').map((half) => (half === '' ? [] : half.split(':')));
  const omitted = 8 - left.length - (right?.length ?? 0);
  if (extra || (right ? omitted < 1 : omitted !== 0)) return undefined;
  const groups = [...left, ...Array<string>(omitted).fill('0'), ...(right ?? [])];
  if (!groups.every((group) => /^[0-9a-f]{1,4}$/i.test(group))) return undefined;
  return groups.reduce((value, group) => (value << 16n) | BigInt(`0x${group}`), 0n);
}

function hexGroups(value: bigint, count: number): string[] {
  return Array.from({ length: count }, (_, index) =>
    ((value >> BigInt(16 * (count - 1 - index))) & 0xffffn).toString(16),
  );
}

/** The canonical text: for IPv6, lower case with the longest run of zeros left out. */
export function formatIp({ version, value, scope }: IpAddress): string {
  if (version === 4) return [24n, 16n, 8n, 0n].map((shift) => (value >> shift) & 0xffn).join('.');
  const full = hexGroups(value, 8).join(':');
  const [longest] = [...full.matchAll(/\b0(?::0)+\b/g)].sort((a, b) => b[0].length - a[0].length);
  const before = full.slice(0, longest?.index).replace(/:$/, '');
  const short = longest ? `${before}::${full.slice(longest.index + longest[0].length + 1)}` : full;
  return scope ? `${short}%${scope}` : short;
}

/**
 * Reads `10.0.0.0/8`, `10.0.0.0/255.0.0.0` or a lone address.
 * When `strict`, an address with host bits set is refused; otherwise they are cleared.
 */
export function parseNetwork(text: string, strict = true): IpNetwork | undefined {
  const [addressText = '', mask, extra] = text.split('/');
  const address = parseIp(addressText);
  if (!address || extra !== undefined) return undefined;
  const prefixLength = mask === undefined ? BITS[address.version] : parsePrefix(mask, address.version);
  if (prefixLength === undefined) return undefined;
  const value = firstAddress(address, prefixLength);
  return strict && value !== address.value ? undefined : { address: { ...address, value }, prefixLength };
}

function parsePrefix(text: string, version: 4 | 6): number | undefined {
  if (/^\d+$/.test(text)) return Number(text) <= BITS[version] ? Number(text) : undefined;
  const bits = version === 4 ? parseV4(text)?.toString(2).padStart(32, '0') : undefined;
  // A netmask, or else a host mask.
  return bits === undefined ? undefined : (/^(1*)0*$/.exec(bits) ?? /^(0*)1*$/.exec(bits))?.[1]?.length;
}

function firstAddress({ version, value }: IpAddress, prefixLength: number): bigint {
  const hostBits = BigInt(BITS[version] - prefixLength);
  return (value >> hostBits) << hostBits;
}

export function networkContains({ address, prefixLength }: IpNetwork, candidate: IpAddress): boolean {
  return candidate.version === address.version && firstAddress(candidate, prefixLength) === address.value;
}
