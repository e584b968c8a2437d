import { errorMessage } from '@brine/host';
import {
  type Alert,
  describeAlert,
  epochSeconds,
  type Finding,
  HEALTH_DOCUMENTS,
  MAX_SHOWN_ITEMS,
  worstFirst,
} from '@brine/runner';
import { type Documents, isCluster } from '@brine/store';
import { type Dict, dict, type Fields, textAt } from '@brine/values';
import type { Surroundings } from '../surroundings.ts';

const MAX_OPEN_ALERTS = 1000;

const keyOf = (name: string, subject: string): string => `${name}/${subject}`;

/** In a cluster, the usual kind of document is for the alerts about the fleet. */
export function ownAlertsKind(opts: Dict): string {
  return isCluster(opts) ? `${HEALTH_DOCUMENTS.alerts}/${textAt(opts, 'id')}` : HEALTH_DOCUMENTS.alerts;
}

/** The open alerts. Each is announced when it opens, spreads or worsens, and when it ends; a restart is none of these. */
export class Alerts {
  private readonly scope: Surroundings;
  private readonly documents: Documents;
  private readonly kind: string;
  private readonly byKey: Map<string, Alert>;
  /** Open before the restart, and not raised since. */
  private readonly inherited: Set<string>;

  private constructor(scope: Surroundings, documents: Documents, kind: string, stored: Map<string, Alert>) {
    this.scope = scope;
    this.documents = documents;
    this.kind = kind;
    this.byKey = stored;
    this.inherited = new Set(stored.keys());
  }

  static async load(
    scope: Surroundings,
    documents: Documents,
    kind: string = HEALTH_DOCUMENTS.alerts,
  ): Promise<Alerts> {
    return new Alerts(scope, documents, kind, await documents.all<Alert>(kind));
  }

  open(): Alert[] {
    return [...this.byKey.values()].sort(worstFirst);
  }

  find(name: string, subject = ''): Alert | undefined {
    return this.byKey.get(keyOf(name, subject));
  }

  /** Call this as often as the finding holds. */
  raise({ name, subject = '', severity = 'warning', summary, remedy, items = [] }: Finding): void {
    const { log, counters } = this.scope;
    const key = keyOf(name, subject);
    const old = this.byKey.get(key);
    if (!old && this.byKey.size >= MAX_OPEN_ALERTS) {
      if (counters.add('alerts_dropped')) log.error(`Dropped the alert ${name}: ${MAX_OPEN_ALERTS} are open`);
      return;
    }
    const alert = { name, subject, severity, summary, remedy, items, since: old?.since ?? epochSeconds() };
    this.byKey.set(key, alert);
    this.inherited.delete(key);
    // One minion that is down for good must not hide the next.
    const known = new Set(old?.items);
    const added = items.filter((item) => !known.has(item));
    const isNews = !old || added.length > 0 || (severity === 'critical' && old.severity !== severity);
    if (isNews) {
      log.log(severity === 'critical' ? 'error' : 'warning', `Alert ${name}: ${summary}`);
      this.announce(alert, 'firing', { new: added.slice(0, MAX_SHOWN_ITEMS) });
    }
    if (isNews || items.length !== known.size) this.keep(this.documents.put(this.kind, key, alert));
  }

  /** Does nothing unless the alert is open. */
  resolve(name: string, subject = ''): void {
    const key = keyOf(name, subject);
    const alert = this.byKey.get(key);
    if (!alert) return;
    this.byKey.delete(key);
    this.inherited.delete(key);
    this.scope.log.warning(`Alert ${name} is resolved. It was: ${alert.summary}`);
    this.announce(alert, 'resolved', { until: epochSeconds() });
    this.keep(this.documents.remove(this.kind, key));
  }

  /** Ends the alerts from before the restart that nobody has raised again: their cause may have left the config. */
  resolveInherited(isStillWatched: (name: string) => boolean): void {
    for (const key of this.inherited) {
      const alert = this.byKey.get(key);
      if (alert && !isStillWatched(alert.name)) this.resolve(alert.name, alert.subject);
    }
  }

  private announce(alert: Alert, state: 'firing' | 'resolved', more: Fields): void {
    const master = this.scope.opts.get('id');
    this.scope.bus.fire(
      `brine/alert/${alert.name}/${state}`,
      dict({ ...describeAlert(alert), state, master, ...more }),
    );
  }

  /** A full disk must not silence the alert that says so. */
  private keep(write: Promise<void>): void {
    const { log, counters } = this.scope;
    write.catch(
      (error) => counters.add('health_writes_failed') && log.error(`Cannot store an alert: ${errorMessage(error)}`),
    );
  }
}
