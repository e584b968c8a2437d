import { HEALTH_DOCUMENTS, type HighstateOutcome, type StateFailure } from '@brine/runner';
import type { Documents } from '@brine/store';
import { type Dict, str, textAt, truthy } from '@brine/values';
import { HIGHSTATE, hasPassed, type StateRun, textOf } from './state-runs.ts';

/** Per minion. Past these, what is oldest goes, and what merely followed from another failure. */
const MAX_FAILURES = 50;
const MAX_PASSES = 4096;
const MAX_TEXT = 1000;
const KEEP_CLOSED_SECONDS = 30 * 86_400;

export interface RunFacts {
  readonly jid: string;
  readonly time: number;
  readonly isScheduled: boolean;
}

/**
 * Notes what failed in a minion's run and what passed, and gives the failures that are now open. It outlasts the job
 * cache, and spares `jobs.failures` from reading every return. Calls for one minion must not overlap.
 */
export async function recordRun(
  documents: Documents,
  id: string,
  run: StateRun,
  facts: RunFacts,
): Promise<StateFailure[]> {
  const before = (await documents.get<StateFailure[]>(HEALTH_DOCUMENTS.failures, id)) ?? [];
  const passes = new PassTimes(await documents.get<string>(HEALTH_DOCUMENTS.passes, id));
  if (run.error === undefined) passes.note(passKey({ key: '', scope: run.scope }), facts.time);
  for (const [key, result] of run.states) if (result.get('result') === true) passes.note(key, facts.time);

  const fresh = failuresOf(run, facts);
  const [ran, replaced] = [new Set(run.states.map(([key]) => key)), new Set(fresh.map(passKey))];
  // A state that a whole run no longer has is not failing any more. Single states share a scope, and say nothing of each other.
  const isWholeRun = run.error === undefined && !['state.single', 'state.sls_id'].includes(run.fun);
  const isSettled = ({ key, scope }: StateFailure): boolean =>
    ran.has(key) || (scope === run.scope && (isWholeRun || (key === '' && run.error === undefined)));
  const older = before
    .filter((failure) => !replaced.has(passKey(failure)))
    .map((failure) => (isSettled(failure) ? { ...failure, isOpen: false } : failure))
    .filter(({ isOpen, failedAt }) => isOpen || facts.time - failedAt < KEEP_CLOSED_SECONDS);
  // A highstate's failure stays one when it is tried again by its SLS, so that it does not lapse.
  const ofHighstate = new Set(
    before.flatMap(({ key, scope, isOpen }) => (key && isOpen && scope === HIGHSTATE ? [key] : [])),
  );
  const all = [
    ...fresh.map((failure) => (ofHighstate.has(failure.key) ? { ...failure, scope: HIGHSTATE } : failure)),
    ...older,
  ]
    .map((failure) => ({ ...failure, lastPassed: passes.latest(passKey(failure)) ?? failure.lastPassed }))
    .sort((a, b) => Number(b.isOpen) - Number(a.isOpen));
  await Promise.all([
    documents.put(HEALTH_DOCUMENTS.passes, id, passes.encode()),
    before.length + all.length > 0 && documents.put(HEALTH_DOCUMENTS.failures, id, all.slice(0, MAX_FAILURES)),
  ]);
  return all.filter(({ isOpen }) => isOpen);
}

export function outcomeOf(run: StateRun, { jid, time }: RunFacts): HighstateOutcome {
  const { states } = run;
  const failed = states.filter(([, result]) => result.get('result') === false).length;
  const changed = states.filter(([, result]) => truthy(result.get('changes'))).length;
  return { jid, time, result: hasPassed(run), total: states.length, changed, failed };
}

function failuresOf({ fun, scope, states, error }: StateRun, { jid, time, isScheduled }: RunFacts): StateFailure[] {
  const common = { fun, scope, jid, failedAt: time, lastPassed: null };
  // A mistyped name is seen by whoever typed it, and no later run would clear it.
  const isOpen = scope === HIGHSTATE || isScheduled;
  if (error !== undefined) return [{ ...common, key: '', sls: null, comment: error.slice(0, MAX_TEXT), isOpen }];
  const commentOf = (result: Dict): string => textOf(result.get('comment') ?? '').slice(0, MAX_TEXT);
  const isSequel = ({ comment }: StateFailure): number => Number(comment.startsWith('One or more requisite failed'));
  return states
    .filter(([, result]) => result.get('result') === false)
    .map(([key, result]) => {
      const sls = textAt(result, '__sls__')?.slice(0, MAX_TEXT) ?? null;
      return { ...common, key: str(key), sls, comment: commentOf(result), isOpen: true };
    })
    .sort((a, b) => isSequel(a) - isSequel(b));
}

/** A run that compiles is the pass of one that did not. */
function passKey({ key, scope }: Pick<StateFailure, 'key' | 'scope'>): string {
  return key || `\0${scope}`;
}

/** When each of a minion's states last passed, in eight bytes a state: the hash of its key, and the time. */
class PassTimes {
  private readonly times = new Map<number, number>();

  constructor(encoded = '') {
    const bytes = Buffer.from(encoded, 'base64');
    for (let at = 0; at < bytes.length; at += 8) this.times.set(bytes.readUInt32BE(at), bytes.readUInt32BE(at + 4));
  }

  latest(key: string): number | undefined {
    return this.times.get(fnv1a(key));
  }

  note(key: string, time: number): void {
    const hash = fnv1a(key);
    this.times.delete(hash);
    this.times.set(hash, time);
  }

  encode(): string {
    const numbers = [...this.times].slice(-MAX_PASSES).flat();
    const bytes = Buffer.alloc(4 * numbers.length);
    for (const [index, number] of numbers.entries()) bytes.writeUInt32BE(number, 4 * index);
    return bytes.toString('base64');
  }
}

function fnv1a(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash >>> 0;
}
