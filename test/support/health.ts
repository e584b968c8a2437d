import { askDaemon } from '@brine/events';
import { type Subscription, subscribe, unseal } from '@brine/transport';
import { Dict, dumpJson, unpack, type Value } from '@brine/values';
import type { Fleet } from './fleet.ts';
import { waitFor } from './wait.ts';
import type { WirePeer } from './wire-peer.ts';

export const plain = (value: Value) => JSON.parse(dumpJson(value));

/** Asks the master's desk, which starts no process. */
export async function askMaster(fleet: Fleet, service: string) {
  return plain(await askDaemon(fleet.masterOptions(), service, null));
}

/** Waits until exactly these minions are connected. */
export function connected(fleet: Fleet, ids: string[]) {
  const now = async () => Object.keys(await askMaster(fleet, 'presence.connected')).join();
  return waitFor(`only ${ids} to be connected`, async () => (await now()) === ids.join(), 90);
}

/** A subscriber that answers jobs as `peer`, as the test tells it to. Several peers make a relay. */
export class ScriptedLine {
  readonly peers: WirePeer[];
  /** While this is set, answers wait in it. */
  held: (() => void)[] | undefined;
  /** The target of each job that it has got. */
  readonly jobs: Value[] = [];
  delayMs = 0;
  skewSeconds = 0;
  private subscription: Subscription | undefined;

  constructor(...peers: WirePeer[]) {
    this.peers = peers;
  }

  async open(fleet: Fleet) {
    this.subscription = await subscribe({ host: '127.0.0.1', port: fleet.publishPort }, [''], (payload) => {
      for (const peer of this.peers) {
        const job = unseal(peer.shared, (unpack(payload) as Dict).get('load'));
        if (!(job instanceof Dict) || ![job.get('tgt')].flat().some((tgt) => tgt === '*' || tgt === peer.id)) continue;
        this.jobs.push(job.get('tgt') ?? null);
        const answer = () => setTimeout(() => this.answer(peer, job), this.delayMs);
        if (this.held) this.held.push(answer);
        else answer();
      }
    });
    return this;
  }

  release() {
    for (const answer of this.held ?? []) answer();
    this.held = undefined;
  }

  close() {
    this.subscription?.close();
  }

  private answer(peer: WirePeer, job: Dict) {
    const ts = Math.floor(Date.now() / 1000) + this.skewSeconds;
    // The master may have stopped meanwhile.
    peer.request('_return', { jid: job.get('jid'), fun: job.get('fun'), return: true, ts }).catch(() => {});
  }
}
