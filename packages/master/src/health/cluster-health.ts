import { type Alert, epochSeconds, HEALTH_DOCUMENTS, type Severity, statusOf } from '@brine/runner';
import { type Lease, StoreUnavailable } from '@brine/store';
import { textAt } from '@brine/values';
import type { Cluster } from '../cluster/cluster.ts';
import type { MasterCore } from '../core.ts';
import type { Duties } from '../duties/duties.ts';
import type { Standings } from './standings.ts';

/** What a member tells the others at each check. */
interface Report {
  readonly alerts: Alert[];
  /** Its minions that are connected and do not answer. */
  readonly silent: string[];
}

/** Times are seconds since the epoch. */
export type MasterHealth = {
  readonly id: string;
  readonly host: string;
  readonly version: string;
  readonly status: Severity | 'ok' | 'down' | 'unknown';
  /** Whether it is the one that answers. */
  readonly this: boolean;
  readonly started: number;
  readonly last_seen: number;
  readonly minions: number;
  readonly duties: string[];
  /** The names of its own open alerts. */
  readonly alerts: string[];
};

/** The health of the other members, as of the last time that the database answered. */
export class ClusterHealth {
  private readonly core: MasterCore;
  private readonly cluster: Cluster;
  private readonly duties: Duties;
  private readonly id: string;
  private reports = new Map<string, Report>();
  private fleetAlerts: Alert[] = [];
  private leases: Lease[] = [];

  constructor(core: MasterCore, cluster: Cluster, duties: Duties) {
    this.core = core;
    this.cluster = cluster;
    this.duties = duties;
    this.id = textAt(core.opts, 'id') ?? '';
  }

  async report(standings: Standings): Promise<void> {
    const report: Report = { alerts: this.core.alerts.open(), silent: standings.silentHere() };
    await unlessAway(this.core.store.documents.put(HEALTH_DOCUMENTS.members, this.id, report));
  }

  refresh(standings: Standings): Promise<void> {
    return unlessAway(this.read(standings));
  }

  /** Those of every member that is up, and the fleet's, which the master that has the duty knows best. */
  alerts(fleet = this.fleetAlerts): Alert[] {
    const own: [string, Alert[]] = [this.id, this.core.alerts.open()];
    const others = [...this.reports].map(([id, { alerts }]): [string, Alert[]] => [id, alerts]);
    return [[null, fleet] as const, own, ...others].flatMap(([master, alerts]) =>
      alerts.map((alert) => ({ ...alert, master })),
    );
  }

  /** Without the database, nothing is known of the others. */
  members(): MasterHealth[] {
    const [alerts, isCutOff] = [this.alerts(), !this.cluster.isServing || this.core.store.postgres?.fault];
    return this.cluster.members().map(({ id, host, version, startedAt, seenAt, isUp, minions }) => {
      const isThis = id === this.id;
      const own = alerts.filter(({ master }) => master === id);
      const status = isCutOff && !isThis ? 'unknown' : isUp || isThis ? statusOf(own) : 'down';
      return {
        id,
        host,
        version,
        status,
        this: isThis,
        started: Math.floor(startedAt / 1000),
        last_seen: isThis ? epochSeconds() : Math.floor(seenAt / 1000),
        minions: isThis ? this.core.roster.countHere() : isUp ? minions : 0,
        duties: isCutOff ? [] : this.leases.flatMap(({ name, member }) => (member === id ? [name] : [])),
        alerts: own.map(({ name }) => name),
      };
    });
  }

  private async read(standings: Standings): Promise<void> {
    const { documents } = this.core.store;
    const [reports, fleetAlerts, leases] = await Promise.all([
      documents.all<Report>(HEALTH_DOCUMENTS.members),
      documents.all<Alert>(HEALTH_DOCUMENTS.alerts),
      this.duties.holders(),
      standings.catchUp(),
    ]);
    const peers = this.cluster.members().filter(({ id, isUp }) => isUp && id !== this.id);
    this.reports = new Map([...reports].filter(([id]) => peers.some((peer) => peer.id === id)));
    [this.fleetAlerts, this.leases] = [[...fleetAlerts.values()], leases];
    standings.silentElsewhere = new Set([...this.reports.values()].flatMap(({ silent }) => silent));
  }
}

/** The alert `store_failing` says so already. */
async function unlessAway(work: Promise<unknown>): Promise<void> {
  await work.catch((error) => {
    if (!(error instanceof StoreUnavailable)) throw error;
  });
}
