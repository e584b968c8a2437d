import type { Fields } from '@brine/values';

// What the master keeps about its health, and the runners read. Times are seconds since the epoch.

/** The kinds of document in the store. */
export const HEALTH_DOCUMENTS = {
  alerts: 'health/alerts',
  members: 'health/members',
  minions: 'health/minions',
  failures: 'health/failures',
  passes: 'health/passes',
  series: 'health/series',
} as const;

export type Severity = 'warning' | 'critical';

/** Something that is wrong. */
export interface Finding {
  readonly name: string;
  /** Tells apart several findings of one name, such as two returners that are late. */
  readonly subject?: string;
  /** Default: `warning`. */
  readonly severity?: Severity;
  readonly summary: string;
  readonly remedy: string;
  /** Whom it concerns, such as minion ids. */
  readonly items?: readonly string[];
}

export interface Alert extends Required<Finding> {
  readonly since: number;
  /** In a cluster, the master that it is about, or null if it is about the fleet. */
  readonly master?: string | null;
}

export const MAX_SHOWN_ITEMS = 100;

/** An alert as events and runners show it. */
export function describeAlert({ name, subject, severity, summary, remedy, since, items, master }: Alert): Fields {
  return {
    name,
    subject,
    severity,
    summary,
    remedy,
    since,
    items: items.slice(0, MAX_SHOWN_ITEMS),
    count: items.length,
    ...(master !== undefined && { master }),
  };
}

export function worstFirst(a: Alert, b: Alert): number {
  return Number(b.severity === 'critical') - Number(a.severity === 'critical') || a.since - b.since;
}

export function epochSeconds(): number {
  return Math.floor(Date.now() / 1000);
}

export type HighstateOutcome = {
  readonly jid: string;
  readonly time: number;
  readonly result: boolean;
  readonly total: number;
  readonly changed: number;
  readonly failed: number;
};

/** A state that has failed on one minion, and may have passed since. */
export interface StateFailure {
  /** As in a state run's return; empty when the run did not get as far as any state. */
  readonly key: string;
  readonly sls: string | null;
  /** What was run: `state.apply`, with `highstate` or the names of the SLS as its scope. */
  readonly fun: string;
  readonly scope: string;
  readonly comment: string;
  readonly jid: string;
  readonly failedAt: number;
  readonly lastPassed: number | null;
  readonly isOpen: boolean;
}

/** The parts of a state's key, `pkg_|-ID_|-NAME_|-installed`. */
export function splitStateKey(key: string): { id: string; name: string; fun: string } | undefined {
  const [, module, id = '', name = '', fun] = /^(\w+)_\|-(.*?)_\|-(.*)_\|-(\w+)$/s.exec(key) ?? [];
  return module ? { id, name, fun: `${module}.${fun}` } : undefined;
}

export function statusOf(findings: readonly Pick<Finding, 'severity'>[]): Severity | 'ok' {
  if (findings.length === 0) return 'ok';
  return findings.some(({ severity }) => severity === 'critical') ? 'critical' : 'warning';
}
