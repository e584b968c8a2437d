import { setTimeout as delay } from 'node:timers/promises';
import { subscribeToEvents } from '@brine/events';
import { errorMessage, isJid } from '@brine/host';
import type { Store } from '@brine/store';
import { Dict, dict, textAt, truthy } from '@brine/values';
import { MasterLink } from '../link/master-link.ts';
import type { Masters } from '../link/masters.ts';
import { ORIGIN } from '../link/origin.ts';
import { storedReturns } from './job-caches.ts';
import type { SyndicScope } from './scope.ts';
import { ANY_MASTER, type Uplink, upwardEvent, upwardReturn } from './uplink.ts';

const JOB_TAG = /^salt\/job\/([^/]+)\/([^/]+)/;
const RESUBSCRIBE_MS = 500;
const DAY_MS = 86_400_000;
/** Returns that were missed are looked for this far back. Those that were taken are remembered for longer. */
const [LOOK_BACK_MS, MEMORY_MS] = [DAY_MS, 2 * DAY_MS];
const PRUNE = { everyMs: 600_000, records: 5000 };
/** Events that are on their way to disk. One more is dropped, and a return is then fetched from the job cache. */
const MAX_UNSTORED = 50_000;
const LOAD_KEYS = ['fun', 'arg', 'tgt', 'tgt_type', 'user', 'metadata'];

/** Stores what happens on the master below for the upper masters: each return once, whenever it came. */
export class Collector {
  private readonly scope: SyndicScope;
  private readonly spool: Store;
  private readonly masters: Masters;
  private readonly uplink: Uplink;
  private readonly unstored = new Set<Promise<unknown>>();
  private running: Promise<unknown> = Promise.resolve();
  private firstStart = 0;
  private hasMissed = false;

  constructor(scope: SyndicScope, spool: Store, masters: Masters, uplink: Uplink) {
    this.scope = scope;
    this.spool = spool;
    this.masters = masters;
    this.uplink = uplink;
  }

  async start(): Promise<void> {
    const { documents } = this.spool;
    this.firstStart = (await documents.get<number>('syndic', 'first_start')) ?? Date.now();
    await documents.put('syndic', 'first_start', this.firstStart);
    this.running = Promise.all([this.listen(), this.prune()]);
  }

  async stopped(): Promise<void> {
    await this.running;
    await Promise.all(this.unstored);
  }

  private async listen(): Promise<void> {
    const { below, signal, log, counters } = this.scope;
    while (!signal.aborted) {
      try {
        const subscription = await subscribeToEvents(below, (tag, data) => this.hear(tag, data));
        let isOpen = true;
        void subscription.closed.then(() => (isOpen = false));
        for (this.hasMissed = true; isOpen && !signal.aborted; await this.pause(RESUBSCRIBE_MS)) {
          if (this.hasMissed) await this.catchUp();
        }
        subscription.close();
      } catch (error) {
        if (counters.add('master_unreachable')) log.error(errorMessage(error));
        await this.pause(RESUBSCRIBE_MS);
      }
    }
  }

  /** What came while nobody here listened is in the master's job cache. */
  private async catchUp(): Promise<void> {
    const { below, signal, log, counters } = this.scope;
    const since = Math.max(this.firstStart, Date.now() - LOOK_BACK_MS);
    const known = async (jid: string) => new Set((await this.spool.returnOutcomes(jid)).map(({ minion }) => minion));
    this.hasMissed = false;
    try {
      for await (const { jid, load, returns } of storedReturns(below, log, since, known)) {
        if (signal.aborted) return;
        await this.spool.addJob({ jid, load: jobOf(load), minions: [] });
        const details = dict({ fun: load.get('fun'), fun_args: load.get('arg'), master_id: load.get('master_id') });
        const taken = returns.map(({ minion, result }) => this.takeReturn(jid, minion, details.copy().update(result)));
        await Promise.all(taken);
      }
    } catch (error) {
      this.hasMissed = true;
      if (counters.add('catch_ups_failed')) log.error(`Cannot look for missed returns: ${errorMessage(error)}`);
      await this.pause(10 * RESUBSCRIBE_MS);
    }
  }

  private hear(tag: string, data: Dict): void {
    const { log, counters } = this.scope;
    const lose = (reason: string): void => {
      this.hasMissed = true;
      if (counters.add('events_dropped')) log.error(`Cannot keep an event for the upper master: ${reason}`);
    };
    if (this.unstored.size >= MAX_UNSTORED) {
      lose(`${MAX_UNSTORED} are waiting for the disk`);
      return;
    }
    const stored: Promise<unknown> = this.take(tag, data)
      .catch((error) => lose(errorMessage(error)))
      .finally(() => this.unstored.delete(stored));
    this.unstored.add(stored);
  }

  private async take(tag: string, data: Dict): Promise<void> {
    const [, jid, kind] = JOB_TAG.exec(tag) ?? [];
    const id = textAt(data, 'id');
    if (isJid(jid) && kind === 'ret' && id !== undefined && data.has('return')) return this.takeReturn(jid, id, data);
    const isAnnouncement = isJid(jid) && data.has('minions');
    if (data.has('retcode') || (this.isClustered && !isAnnouncement)) return;
    const streams = this.masters.audience().map((to) => (to instanceof MasterLink ? to.origin : ANY_MASTER));
    await Promise.all([
      isAnnouncement && this.spool.addJob({ jid, load: jobOf(data), minions: [] }),
      this.uplink.add(streams, upwardEvent(tag, data), (entries) => this.spool.log.append(entries)),
    ]);
  }

  private async takeReturn(jid: string, minion: string, data: Dict): Promise<void> {
    const { opts } = this.scope;
    if (this.isClustered && truthy(opts.get('master_id')) && data.get('master_id') === opts.get('master_id')) return;
    let load = (await this.spool.job(jid))?.load;
    if (!load) {
      load = jobOf(dict({ arg: data.get('fun_args') ?? [], tgt: minion, tgt_type: 'glob' }).update(data));
      await this.spool.addJob({ jid, load, minions: [] });
    }
    const origin = textAt(load, ORIGIN);
    // The master that published a job knows it, and Salt's would replace what it knows with what it is sent.
    const item = upwardReturn(jid, minion, data, origin === undefined ? load.copy().set('jid', jid) : new Dict());
    const record = { jid, minion, result: new Dict(), receivedAt: Date.now() };
    await this.uplink.add([origin || ANY_MASTER], item, (entries) => this.spool.addReturn(record, entries));
  }

  /** Salt's `syndic_mode: cluster`, which has nothing to do with `cluster_id`. */
  private get isClustered(): boolean {
    return this.scope.opts.get('syndic_mode') === 'cluster';
  }

  private async prune(): Promise<void> {
    const { signal, log } = this.scope;
    for (; !signal.aborted; await this.pause(PRUNE.everyMs)) {
      try {
        while (!signal.aborted && (await this.spool.pruneJobs(Date.now() - MEMORY_MS, PRUNE.records)) > 0);
      } catch (error) {
        log.error(`Cannot forget old jobs: ${errorMessage(error)}`);
      }
    }
  }

  private pause(ms: number): Promise<void> {
    return delay(ms, undefined, { signal: this.scope.signal }).catch(() => undefined);
  }
}

function jobOf(source: Dict): Dict {
  return dict(Object.fromEntries(LOAD_KEYS.map((key) => [key, source.get(key)])));
}
