import { SocketAddress } from 'node:net';
import { endianness, networkInterfaces } from 'node:os';
import { readTextIfExists } from '@brine/host';
import { param } from '@brine/plugin';
import { Dict, numberAt, textsAt } from '@brine/values';
import { defineRunner, type RunnerContext } from './context.ts';
import { knownMinions } from './minions.ts';
import { keyStoreOf } from './wheel/key.ts';

// Brine's master knows who is connected. Beside Salt's, a minion is present when an address in its grains is, as in Salt.

const ESTABLISHED = '01';
const ASK_TIMEOUT_SECONDS = 30;

/** The kernel prints an address as 32-bit words in the host's byte order. */
function addressOf(hex: string): string {
  const bytes = Buffer.from(hex, 'hex');
  if (endianness() === 'LE') bytes.swap32();
  if (bytes.length === 4) return bytes.join('.');
  const address = bytes.toString('hex').replace(/.{4}(?!$)/g, '$&:');
  return new SocketAddress({ address, family: 'ipv6' }).address.replace(/^::ffff:(?=.*\.)/, '');
}

/** The peers of a local port, from the text of `/proc/net/tcp` or `tcp6`. */
function peersOfPort(table: string, port: number): string[] {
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

/** The connected minions, each with the address that it comes from. */
function connectedNow(context: RunnerContext): Dict {
  const { answer } = context.askIfRunning('presence.connected', ASK_TIMEOUT_SECONDS);
  if (answer instanceof Dict) return answer;
  const peers = connectedAddresses(numberAt(context.opts, 'publish_port') ?? 0);
  return new Dict(
    knownMinions(context).flatMap(({ id, grains }): [string, string][] => {
      const address = [...textsAt(grains, 'ipv4'), ...textsAt(grains, 'ipv6')].find((ip) => peers.has(ip));
      return address ? [[id, address]] : [];
    }),
  );
}

const params = { subset: param.texts(null), show_ip: param.flag(false) };
const SYNONYMS = ['joined', 'allowed', 'alived', 'reaped'];

const present = defineRunner({
  name: 'manage.present',
  aliases: ['list_state', ...SYNONYMS].map((name) => `manage.${name}`),
  doc: 'Lists the minions that are connected. It sends them nothing.',
  params,
  run(context, { subset, show_ip }) {
    const found = [...connectedNow(context)].filter(([id]) => subset?.includes(id as string) ?? true);
    return show_ip ? new Dict(found) : found.map(([id]) => id);
  },
});

const absent = defineRunner({
  name: 'manage.not_present',
  aliases: ['manage.list_not_state', ...SYNONYMS.map((name) => `manage.not_${name}`)],
  doc: 'Lists the accepted minions that `manage.present` does not. As in Salt, `show_ip` has no effect.',
  params,
  run(context, { subset }) {
    const connected = connectedNow(context);
    return keyStoreOf(context)
      .list('accepted')
      .filter((id) => !connected.has(id) && (subset?.includes(id) ?? true));
  },
});

export const presenceRunners = [present, absent];

export const connectedMinions = defineRunner({
  name: 'minions.connected',
  doc: 'As the runner `manage.present`.',
  params: {},
  run: (context) => present.call(context),
});
