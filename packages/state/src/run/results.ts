import { errorMessage } from '@brine/host';
import type { Outcome, ResultKey } from '@brine/plugin';
import { Dict, dict, Float, PyError, toValue, truthy, type Value } from '@brine/values';

const USUAL_ORDER: readonly ResultKey[] = ['name', 'changes', 'result', 'comment'];

/** Hands out `__run_num__`. As in Salt, each call takes one, so retries and reactions leave gaps. */
export class RunCounter {
  private count = 0;

  next(): number {
    return this.count++;
  }
}

let latest = { second: Number.NaN, text: '' };

/** Thousands of states may start within one second. */
function timeOfDay(second: number): string {
  if (second !== latest.second) latest = { second, text: new Date(second * 1000).toTimeString().slice(0, 8) };
  return latest.text;
}

/** Times one state. */
export class Stopwatch {
  private readonly started = performance.now();
  private readonly wallClock = Date.now();

  /** The local time of day, to the microsecond. */
  get startTime(): string {
    const micros = (this.wallClock % 1000) * 1000 + Math.floor((this.started % 1) * 1000);
    return `${timeOfDay(Math.floor(this.wallClock / 1000))}.${String(micros).padStart(6, '0')}`;
  }

  /** In milliseconds. */
  get duration(): Float {
    return new Float(Math.round((performance.now() - this.started) * 1000) / 1000);
  }
}

export function resultOf(outcome: Outcome, name: Value, order = USUAL_ORDER): Dict {
  const parts = {
    result: outcome.result,
    comment: outcome.comment,
    name: outcome.name ?? name,
    changes: toValue(outcome.changes ?? new Dict()),
  };
  const result = new Dict();
  for (const key of order) result.set(key, parts[key]);
  return outcome.extra ? result.update(toValue(outcome.extra) as Dict) : result;
}

/** The result of a state that could not be called, or that threw. */
export function failure(low: Dict, comment: string): Dict {
  return dict({ result: false, name: low.get('name') ?? null, changes: {}, comment });
}

export function exceptionFailure(low: Dict, error: unknown): Dict {
  const kind = error instanceof PyError ? `${error.kind}: ` : '';
  return failure(low, `An exception occurred in this state: ${kind}${errorMessage(error)}`);
}

/** The result of a state that its requisites kept from running. */
export function notRun(low: Dict, result: boolean, comment: string, runNumber: number): Dict {
  const { duration, startTime } = new Stopwatch();
  const fields = { changes: {}, result, duration, start_time: startTime, comment, __state_ran__: false };
  return withIdentity(dict({ ...fields, __run_num__: runNumber }), low);
}

export function withIdentity(result: Dict, low: Dict): Dict {
  return result.update(['__sls__', '__id__', 'name'].map((key) => [key, low.get(key) ?? null]));
}

export function hasChanges(result: Dict): boolean {
  return truthy(result.get('changes'));
}

export function hasFailed(result: Dict): boolean {
  return result.get('result') === false;
}
