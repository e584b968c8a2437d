import { randomInt } from 'node:crypto';
import { sleepSync } from '@brine/host';
import { Dict, Float, numberAt, repr, type Value } from '@brine/values';
import { field } from '../high.ts';

interface RetryPolicy {
  readonly until: boolean;
  readonly attempts: number;
  readonly interval: number;
  readonly splay: number;
}

const DEFAULTS: RetryPolicy = { until: true, attempts: 2, interval: 30, splay: 0 };

/** Reads a state's `retry`. Whatever is not understood takes its default, with a warning. */
export function retryPolicy(written: Value, warn: (message: string) => void): RetryPolicy {
  if (written === false) return { ...DEFAULTS, attempts: 0 };
  if (!(written instanceof Dict)) {
    if (written !== true) warn('retry is neither True nor a dictionary, so its defaults apply.');
    return DEFAULTS;
  }
  const read = <K extends keyof RetryPolicy>(key: K): RetryPolicy[K] => {
    const value = written.get(key) ?? DEFAULTS[key];
    if (typeof value === typeof DEFAULTS[key]) return value as RetryPolicy[K];
    warn(`An invalid value was passed for the retry ${key}, using default value '${repr(DEFAULTS[key])}'`);
    return DEFAULTS[key];
  };
  return { until: read('until'), attempts: read('attempts'), interval: read('interval'), splay: read('splay') };
}

/** What a dry run says in place of retrying. */
export function describeRetry({ interval, splay, attempts, until }: RetryPolicy): string {
  return (
    `The state would be retried every ${interval} seconds (with a splay of up to ${splay} seconds) ` +
    `a maximum of ${attempts} times or until a result of ${repr(until)} is returned`
  );
}

/** Gives the last attempt's result, with the comments and the time of all. */
export function withRetries(policy: RetryPolicy, attempt: () => Dict): Dict {
  let result = attempt();
  const startTime = result.get('start_time') ?? null;
  const history: string[] = [];
  let spent = 0;
  for (let count = 1; count < policy.attempts && result.get('result') !== policy.until; count++) {
    const [verdict, comment] = [field(result, 'result'), field(result, 'comment')];
    history.push(`Attempt ${count}: Returned a result of "${verdict}", with the following comment: "${comment}"`);
    const pause = (policy.interval + randomInt(Math.max(0, policy.splay) + 1)) * 1000;
    sleepSync(pause);
    spent += pause + (numberAt(result, 'duration') ?? 0);
    result = attempt();
  }
  if (history.length === 0) return result;
  return result
    .set('comment', [...history, field(result, 'comment')].join('\n'))
    .set('duration', new Float(spent + (numberAt(result, 'duration') ?? 0)))
    .set('start_time', startTime);
}
