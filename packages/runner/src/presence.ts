import { SocketAddress } from 'node:net';
import { endianness, networkInterfaces } from 'node:os';
import { readTextIfExists } from '@brine/host';
import { param } from '@brine/plugin';
import { Dict, numberAt, textsAt } from '@brine/values';
import { defineRunner, type RunnerContext } from './context.ts';
import { knownMinions } from './minions.ts';

// A subscriber does not say who it is. As in Salt, a minion is present when an address in its grains is connected.

const ESTABLISHED = '01';

/** The kernel prints an address as 32-bit words in the host's byte order. */
function addressOf(hex: string): string {
  const bytes = Buffer.from(hex, 'hex');
  if (endianness() === 'LE') bytes.swap32();
  if (bytes.length === 4) return bytes.join('.');
  const address = bytes.toString('hex').replace(/.{4}(?!$)/g, '$&:');
  return new SocketAddress({ address, family: 'ipv6' }).address.replace(/^::ffff:(?=.*\.)/, '');
}

/** The peers of a local port, from the text of `/proc/net/tcp` or `tcp6`. */
export function peersOfPort(table: string, port: number): string[] {
  return table.split('\n').flatMap((line) => {
    const [, local = '', remote = '', state] = line.trim().split(/\s+/);
    const isOurs = state === ESTABLISHED && Number.parseInt(local.split(':')[1] ?? '', 16) === port;
    return isOurs ? [addressOf(remote.split(':')[0] ?? '')] : [];
  });
}

function connectedAddresses(port: number): Set<string> {
  const peers = new Set(
    ['tcp', 'tcp6'].flatMap((name) => peersOfPort(readTextIfExists(`/proc/net/${name}`) ?? '', port)),
  );
  // Every minion has a loopback address, so this host's other addresses stand for it, if there are any.
  const own = Object.values(networkInterfaces()).flatMap(
    (addresses) => addresses?.filter(({ internal }) => !internal) ?? [],
  );
  if (own.length === 0) return peers;
  if (['127.0.0.1', '::1'].filter((loopback) => peers.delete(loopback)).length > 0) {
    for (const { address } of own) peers.add(address);
  }
  return peers;
}

/** Each accepted minion, with the address that it is connected from. */
function presence(context: RunnerContext, subset: string[] | null): [id: string, address: string | undefined][] {
  const connected = connectedAddresses(numberAt(context.opts, 'publish_port') ?? 0);
  return knownMinions(context)
    .filter(({ id }) => !subset || subset.includes(id))
    .map(({ id, grains }) => [
      id,
      [...textsAt(grains, 'ipv4'), ...textsAt(grains, 'ipv6')].find((ip) => connected.has(ip)),
    ]);
}

const params = { subset: param.texts(null), show_ip: param.flag(false) };
const SYNONYMS = ['joined', 'allowed', 'alived', 'reaped'];

const present = defineRunner({
  name: 'manage.present',
  aliases: ['list_state', ...SYNONYMS].map((name) => `manage.${name}`),
  doc: 'Lists the minions that are connected, judging by their addresses. It sends them nothing, and misses those behind NAT.',
  params,
  run(context, { subset, show_ip }) {
    const found = presence(context, subset).filter((entry): entry is [string, string] => entry[1] !== undefined);
    return show_ip ? new Dict(found) : found.map(([id]) => id);
  },
});

const absent = defineRunner({
  name: 'manage.not_present',
  aliases: ['manage.list_not_state', ...SYNONYMS.map((name) => `manage.not_${name}`)],
  doc: 'Lists the accepted minions that `manage.present` does not. As in Salt, `show_ip` has no effect.',
  params,
  run: (context, { subset }) => presence(context, subset).flatMap(([id, address]) => (address ? [] : [id])),
});

export const presenceRunners = [present, absent];

export const connectedMinions = defineRunner({
  name: 'minions.connected',
  doc: 'As the runner `manage.present`.',
  params: {},
  run: (context) => present.call(context),
});
