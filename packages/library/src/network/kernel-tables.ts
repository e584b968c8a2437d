// Routes, neighbours and sockets, as the kernel lists them.
import { readlinkSync } from 'node:fs';
import { endianness } from 'node:os';
import { listDirIfExists, readTextIfExists } from '@brine/host';
import { formatIp, parseIp } from '@brine/match';
import { CommandError, type Context, defineFunction, InvocationError, param } from '@brine/plugin';
import { Dict, dict, type Fields } from '@brine/values';
import { rowsOf } from '../machine/config-files.ts';
import { listPids, unlessGone } from '../machine/ps/processes.ts';
import { toolOutput } from '../service/tools.ts';

const tableOf = (name: string): string[][] => rowsOf(readTextIfExists(`/proc/net/${name}`) ?? '');

function fromHex(hex: string): string {
  return formatIp({ version: hex.length > 8 ? 6 : 4, value: BigInt(`0x${hex}`) });
}

/** Most tables print an address as 32-bit words in the processor's byte order. */
function fromWords(hex: string): string {
  return fromHex(endianness() === 'LE' ? Buffer.from(hex, 'hex').swap32().toString('hex') : hex);
}

const ROUTE_FLAGS = { U: 0x1, G: 0x2, H: 0x4, D: 0x10, M: 0x20 };
const REJECTING = 0x200;

function flagLetters(hex: string): string {
  const bits = Number.parseInt(hex, 16);
  return bits & REJECTING
    ? '!'
    : Object.entries(ROUTE_FLAGS)
        .flatMap(([letter, bit]) => (bits & bit ? letter : []))
        .join('');
}

function routes(family: string | null): (Fields & { destination: string; netmask: string })[] {
  if (family !== null && family !== 'inet' && family !== 'inet6') {
    throw new CommandError(`Invalid address family ${family}`);
  }
  const v4 = tableOf('route')
    .slice(1)
    .map(([link, destination = '', gateway = '', flags = '', , , , mask = '']) => ({
      addr_family: 'inet',
      destination: fromWords(destination),
      gateway: fromWords(gateway),
      netmask: fromWords(mask),
      flags: flagLetters(flags),
      interface: link,
    }));
  const v6 = tableOf('ipv6_route').map(([destination = '', length = '', , , gateway = '', , , , flags = '', link]) => ({
    addr_family: 'inet6',
    destination: `${fromHex(destination)}/${Number.parseInt(length, 16)}`,
    gateway: fromHex(gateway),
    netmask: '',
    flags: flagLetters(flags),
    interface: link,
  }));
  return [...v4, ...v6].filter((route) => route.flags !== '!' && route.addr_family === (family ?? route.addr_family));
}

const TCP_STATES =
  '- ESTABLISHED SYN_SENT SYN_RECV FIN_WAIT1 FIN_WAIT2 TIME_WAIT CLOSE CLOSE_WAIT LAST_ACK LISTEN CLOSING';

interface Endpoint {
  readonly address: string;
  readonly port: number;
}

interface Socket {
  readonly proto: string;
  readonly local: Endpoint;
  readonly remote: Endpoint;
  readonly state: string | undefined;
  readonly queued: { readonly sending: number; readonly received: number };
  readonly uid: string | undefined;
  readonly inode: string;
}

function endpointOf(text: string): Endpoint {
  const [address = '', port = ''] = text.split(':');
  // An IPv4 peer of an IPv6 socket.
  const mapped = /^0{16}(?:FFFF0000|0000FFFF)(.{8})$/.exec(address)?.[1];
  return { address: fromWords(mapped ?? address), port: Number.parseInt(port, 16) };
}

function sockets(protos: readonly string[]): Socket[] {
  return protos.flatMap((proto) =>
    tableOf(proto)
      .slice(1)
      .map(([, local = '', remote = '', state = '', queues = '', , , uid, , inode = '']) => {
        const [sending = 0, received = 0] = queues.split(':').map((hex) => Number.parseInt(hex, 16));
        const name = proto.startsWith('tcp') ? TCP_STATES.split(' ')[Number.parseInt(state, 16)] : undefined;
        const ends = { local: endpointOf(local), remote: endpointOf(remote) };
        return { proto, ...ends, state: name, queued: { sending, received }, uid, inode };
      }),
  );
}

export function establishedConnections(): Socket[] {
  return sockets(['tcp', 'tcp6']).filter(({ state }) => state === 'ESTABLISHED');
}

/** `pid/name` of the first process that holds each socket, by inode. */
function socketOwners(): Map<string, string> {
  const owners = new Map<string, string>();
  for (const pid of listPids()) {
    const program = unlessGone(() => readTextIfExists(`/proc/${pid}/cmdline`)?.split(/[\0 ]/, 1)[0]?.split('/').at(-1));
    for (const fd of unlessGone(() => listDirIfExists(`/proc/${pid}/fd`)) ?? []) {
      const inode = /^socket:\[(\d+)\]$/.exec(unlessGone(() => readlinkSync(`/proc/${pid}/fd/${fd}`)) ?? '')?.[1];
      if (inode && !owners.has(inode)) owners.set(inode, `${pid}/${program}`);
    }
  }
  return owners;
}

function neighbours(context: Context, version: 4 | 6): Dict {
  const entries: { dst: string; lladdr?: string }[] = JSON.parse(
    toolOutput(context, ['ip', '-json', `-${version}`, 'neigh', 'show']) || '[]',
  );
  return new Dict(entries.flatMap(({ dst, lladdr }) => (lladdr ? [[lladdr, dst] as const] : [])));
}

export const kernelTableFunctions = [
  defineFunction({
    name: 'network.routes',
    doc: 'Lists the routes, of both families or of `inet` or `inet6`.',
    params: { family: param.text(null) },
    run: (_, { family }) => routes(family),
  }),
  defineFunction({
    name: 'network.default_route',
    doc: 'Lists the default routes, of both families or of `inet` or `inet6`.',
    params: { family: param.text(null) },
    run: (_, { family }) =>
      routes(family).filter((route) => route.netmask === '0.0.0.0' || route.destination === '::/0'),
  }),
  defineFunction({
    name: 'network.get_route',
    doc: 'Returns the gateway, interface and source address that the kernel would use to reach an address.',
    params: { ip: param.text() },
    run(context, { ip }) {
      if (!parseIp(ip)) throw new InvocationError(`Invalid IP address '${ip}': must be a valid IPv4 or IPv6 address.`);
      const [route]: Record<string, string>[] = JSON.parse(toolOutput(context, ['ip', '-json', 'route', 'get', ip]));
      const { gateway = null, dev = null, prefsrc = null } = route ?? {};
      return { destination: ip, gateway, interface: dev, source: prefsrc };
    },
  }),
  defineFunction({
    name: 'network.ip_neighs',
    aliases: ['network.ipneighs', 'network.arp'],
    doc: 'Returns the IPv4 address of each known neighbour, by hardware address.',
    params: {},
    run: (context) => neighbours(context, 4),
  }),
  defineFunction({
    name: 'network.ip_neighs6',
    aliases: ['network.ipneighs6'],
    doc: 'Returns the IPv6 address of each known neighbour, by hardware address.',
    params: {},
    run: (context) => neighbours(context, 6),
  }),
  defineFunction({
    name: 'network.active_tcp',
    doc: 'Returns the two ends of every established TCP connection, numbered from 0.',
    params: {},
    run: () =>
      new Dict(
        establishedConnections().map(({ local, remote }, index) => [
          index,
          dict({
            local_addr: local.address,
            local_port: local.port,
            remote_addr: remote.address,
            remote_port: remote.port,
          }),
        ]),
      ),
  }),
  defineFunction({
    name: 'network.netstat',
    doc: 'Lists the TCP and UDP sockets with their queues, owners and programs.',
    params: {},
    run() {
      const owners = socketOwners();
      return sockets(['tcp', 'tcp6', 'udp', 'udp6']).map(({ proto, local, remote, state, queued, uid, inode }) => ({
        proto,
        'recv-q': String(queued.received),
        'send-q': String(queued.sending),
        'local-address': `${local.address}:${local.port || '*'}`,
        'remote-address': `${remote.address}:${remote.port || '*'}`,
        state,
        user: uid,
        inode,
        program: owners.get(inode) ?? '-',
      }));
    },
  }),
];
