import { lookup } from 'node:dns/promises';
import { decodeBody } from '@brine/events';
import { PROTOCOL_VERSION, RequestClient } from '@brine/transport';
import { type Dict, dict, numberAt, pack, textAt } from '@brine/values';
import type { MinionCore } from './core.ts';
import { type MasterLink, masterEndpoint } from './link/master-link.ts';
import type { Masters } from './link/masters.ts';
import type { LinkChange, Presence } from './presence.ts';

/** Marks the events that only tell of a change, from those by which a script asks for one. */
const OWN_FIELD = 'address';

/** `__master_connected`, `__master_disconnected` and `__master_failback`, on the minion's own bus. */
export function announceChanges({ bus }: MinionCore): (change: LinkChange, link: MasterLink) => void {
  return (change, { endpoint, address }) =>
    bus.fire(`__master_${change}`, dict({ master: endpoint.host, [OWN_FIELD]: address }));
}

/** What `status.master` and `status.ping_master` ask, and what the minion does about the events that they fire. */
export function serveLinkStatus(core: MinionCore, masters: Masters, presence: Presence): void {
  const { opts, desk, bus, inBackground } = core;
  desk.add('link.status', async (name) => {
    const wanted = await addressesOf(masterEndpoint(opts, String(name)).host);
    if (wanted.length === 0) return null;
    const listed = masters.links.find(({ address }) => address === name && address.includes(':'));
    if (listed) return listed.isUp;
    const present = masters.links.filter(({ isUp }) => isUp).map(({ endpoint }) => addressesOf(endpoint.host));
    return (await Promise.all(present)).flat().some((address) => wanted.includes(address));
  });
  desk.add('link.ping', (name) => answersPing(opts, String(name)));
  bus.addListener((tag, body) => {
    if (tag !== '__master_disconnected' && tag !== '__master_failback') return;
    const { data } = decodeBody(body);
    const name = data.has(OWN_FIELD) ? undefined : textAt(data, 'master');
    const link = masters.links.find(({ address, endpoint }) => name === address || name === endpoint.host);
    if (link && tag === '__master_disconnected') presence.leave(link);
    else if (link === masters.links[0]) inBackground('fail back', presence.failBack());
  });
}

async function addressesOf(host: string): Promise<string[]> {
  const found = await lookup(host, { all: true }).catch(() => []);
  return found.map(({ address }) => address);
}

async function answersPing(opts: Dict, address: string): Promise<boolean> {
  const client = new RequestClient(masterEndpoint(opts, address));
  const ping = pack(dict({ enc: 'clear', load: { cmd: 'ping' }, version: PROTOCOL_VERSION }));
  try {
    await client.request(ping, (numberAt(opts, 'auth_timeout') ?? 5) * 1000);
    return true;
  } catch {
    return false;
  } finally {
    client.close();
  }
}
