import type { Violation } from '../checker.ts';
import type { Entry } from '../history.ts';
import { type Placed, Timeline } from '../timeline.ts';

const FAILOVER_MS = 10_000;
/** The default of the option. A master without its database is not dead, and keeps its minions for this long. */
const CLUSTER_TIMEOUT_MS = 10_000;

/** How soon every minion must answer again, from the start of an outage. */
export function failoverLimitMs(kind: string): number {
  return FAILOVER_MS + (kind === 'cut-master-from-database' ? CLUSTER_TIMEOUT_MS : 0);
}

/** Holds the swarm's jobs and the drills to the promises of a cluster. The real minions' jobs are for `check`. */
export function checkCluster(entries: readonly Entry[]): Violation[] {
  const timeline = new Timeline(entries);
  return [...checkWaves(timeline), ...timeline.all('drill').flatMap(checkDrill)];
}

function* checkWaves(timeline: Timeline): Generator<Violation> {
  const audits = timeline.all('wave audited');
  const stored = new Map(audits.map((audit) => [audit.jid, audit]));
  const acknowledged = new Set(timeline.all('wave acknowledged').map(({ jid, minion }) => `${jid} ${minion}`));
  const runs = new Map<string, Set<string>>();
  for (const { wave, jid, minion } of timeline.all('wave ran')) {
    const minions = runs.get(wave) ?? new Set();
    const [subject, result] = [`${wave} on ${minion}`, stored.get(jid)?.results[minion]];
    if (minions.has(minion)) yield { rule: 'twice', what: `${subject}: it ran again` };
    else if (!acknowledged.has(`${jid} ${minion}`))
      yield { rule: 'unknown', what: `${subject}: no master took its return` };
    else if (result !== wave)
      yield { rule: 'lost', what: `${subject}: it was acknowledged, and the store has ${result ?? 'nothing'}` };
    runs.set(wave, minions.add(minion));
  }
  for (const { wave, jid, owedBy } of timeline.all('wave accepted')) {
    const ran = runs.get(wave)?.size ?? 0;
    if (!stored.has(jid))
      yield { rule: 'lost', what: `${wave}: a master acknowledged it, and the cluster no longer has it` };
    else if (ran < owedBy)
      yield { rule: 'unknown', what: `${wave}: it could wait, and only ${ran} of ${owedBy} ran it` };
  }
  for (const { wave, jid, results } of audits) {
    const idle = Object.keys(results).find((minion) => !runs.get(wave)?.has(minion));
    if (idle) yield { rule: 'untrue', what: `${wave} on ${idle}: it never ran, and has a result` };
    if (audits.some((other) => other.wave === wave && other.jid < jid))
      yield { rule: 'twice', what: `${wave}: one command made several jobs` };
  }
  for (const { jid, minion, master } of timeline.all('wave repeated')) {
    yield { rule: 'twice', what: `${jid} on ${minion}: ${master} announced its return again` };
  }
  if (acknowledged.size === 0) yield { rule: 'broke', what: 'The swarm returned nothing, so the run shows nothing' };
}

function checkDrill({ kind, host, silent, tookMs }: Placed<'drill'>): Violation[] {
  if (silent.length > 0)
    return [{ rule: 'slow', what: `${kind} on ${host}: ${silent.length} did not answer again, such as ${silent[0]}` }];
  return tookMs > failoverLimitMs(kind)
    ? [{ rule: 'slow', what: `${kind} on ${host}: the last minion answered after ${tookMs} ms` }]
    : [];
}
