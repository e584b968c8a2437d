import { epochSeconds } from '@brine/runner';
import { Dict, listAt, str, textAt, truthy, type Value } from '@brine/values';
import { type Call, HIGHSTATE, keywordOf, scopeOf, stateRunOf, textOf } from '../health/state-runs.ts';

/** The kind of document in the store, one for each minion. */
export const DRIFT_DOCUMENTS = 'drift/minions';

const MAX_NAMED_STATES = 20;
const MAX_TEXT_LENGTH = 300;

export const DRIFT_STATUSES = ['drifted', 'error', 'in_sync', 'unchecked'] as const;
export type DriftStatus = (typeof DRIFT_STATUSES)[number];

/** How a minion stood at its latest check. It names states, and holds none of their content. */
export type DriftRecord = {
  readonly status: Exclude<DriftStatus, 'unchecked'>;
  /** The first check, without a break, that found it like this. Times are seconds since the epoch. */
  readonly since: number;
  readonly checked: number;
  readonly jid: string;
  /** What `state.apply` takes as `plan`, if the minion has saved it. */
  readonly plan: string | null;
  readonly count: number;
  readonly states: readonly { readonly id: string; readonly function: string; readonly action: string }[];
  readonly error: string | null;
  /** Outlasts checks that fail, so that an error does not make old drift look new. */
  readonly driftedSince: number | null;
};

const SHORTEST_TRUST_SECONDS = 3600;

/** A minion that has missed its checks can no longer be said to be in sync. */
export function statusNow(record: DriftRecord | undefined, interval: number | undefined): DriftStatus {
  if (!record) return 'unchecked';
  const trust = interval === undefined ? Number.POSITIVE_INFINITY : Math.max(3 * interval, SHORTEST_TRUST_SECONDS);
  return record.status === 'in_sync' && epochSeconds() - record.checked > trust ? 'unchecked' : record.status;
}

type Finding = Pick<DriftRecord, 'status'> & Partial<Pick<DriftRecord, 'plan' | 'count' | 'states' | 'error'>>;

/** With any other keyword, a run or a plan may be of something else than the minion's own highstate. */
const NEUTRAL_KEYWORDS = /^(?:__kwarg__|__pub_\w+|save|queue|concurrent|terse|state_events|test)$/;

function isOfHighstate({ args }: Call): boolean {
  const keywords = args.flatMap((word) =>
    word instanceof Dict ? word.keys().map(str) : (/^(\w+)=/.exec(str(word))?.[1] ?? ''),
  );
  return keywords.every((key) => NEUTRAL_KEYWORDS.test(key));
}

const short = (value: Value = ''): string => str(value).slice(0, MAX_TEXT_LENGTH);

function findingOfPlan({ value }: Call): Finding | undefined {
  const planned = value instanceof Dict ? listAt(value, 'states') : undefined;
  if (!planned) {
    const error = textOf(value);
    // A run that is under way says nothing yet, and Salt's minions cannot plan.
    return /is running as PID|^'state\.plan' is not available/.test(error)
      ? undefined
      : { status: 'error', error: short(error) };
  }
  const differing = planned
    .filter((state) => state instanceof Dict)
    .filter((state) => state.get('action') !== 'none' && !truthy(state.get('every_run')));
  const states = differing.slice(0, MAX_NAMED_STATES).map((state) => ({
    id: short(state.get('id')),
    function: short(state.get('function')),
    action: short(state.get('action')),
  }));
  const plan = textAt(value as Dict, 'plan')?.slice(0, MAX_TEXT_LENGTH) ?? null;
  return { status: differing.length > 0 ? 'drifted' : 'in_sync', count: differing.length, states, plan };
}

/** Whether a call can tell anything about drift. It spares the store a look for every other return. */
export function bearsOnDrift(call: Call): boolean {
  if (call.fun === 'state.plan') return isOfHighstate(call);
  return scopeOf(call) === HIGHSTATE
    ? isOfHighstate(call)
    : scopeOf(call) !== '' && keywordOf(call.args, 'plan') !== undefined;
}

/** The record after a plan of the highstate, or a run of it that passed. Undefined if the old one stands. */
export function recordAfter(call: Call, jid: string, old: DriftRecord | undefined): DriftRecord | undefined {
  const [run, applied] = [stateRunOf(call), keywordOf(call.args, 'plan')];
  // Grains or pillar may have made it a dry run, which gives null.
  const isDone = run && run.error === undefined && run.states.every(([, result]) => result.get('result') === true);
  const hasConverged = isDone && old && (applied === undefined || str(applied) === old.plan);
  const finding: Finding | undefined = hasConverged
    ? { status: 'in_sync' }
    : call.fun === 'state.plan'
      ? findingOfPlan(call)
      : undefined;
  if (!finding) return undefined;
  const { status } = finding;
  const checked = epochSeconds();
  const driftedSince = status === 'in_sync' ? null : (old?.driftedSince ?? (status === 'drifted' ? checked : null));
  const since = status === 'drifted' ? (driftedSince as number) : old?.status === status ? old.since : checked;
  return { plan: null, count: 0, states: [], error: null, ...finding, since, checked, jid, driftedSince };
}
