// `brine-salt/client`: what a program on the master's host may use. See docs/plugins.md.

import { loadMasterConfig } from '@brine/config';
import { fireEvents, subscribeToEvents } from '@brine/events';
import { compileGlob, type Dict, dict, type Plain, toJavaScript, toValue } from '@brine/values';
import { LocalClient } from './client.ts';
import type { Outcome } from './job.ts';
import { socketLink } from './link.ts';

export type Data = Plain;
export type Fields = { readonly [key: string]: Data };

export interface JobRequest {
  readonly target: string | readonly string[];
  /** Default: `list` for an array, and otherwise `glob`. */
  readonly targetType?:
    | 'glob'
    | 'pcre'
    | 'list'
    | 'grain'
    | 'grain_pcre'
    | 'pillar'
    | 'pillar_pcre'
    | 'ipcidr'
    | 'compound'
    | 'nodegroup';
  readonly fun: string;
  readonly args?: readonly Data[];
  readonly kwargs?: Fields;
  /** Seconds to wait before asking minions whether they are still at work. Default: the master's `timeout`. */
  readonly timeout?: number;
}

/** `T` is the caller's word for what the function returns. When `retcode` is not 0, `value` may be an error's text. */
export type Result<T = Data> =
  | {
      readonly kind: 'returned';
      readonly id: string;
      readonly jid: string;
      readonly value: T;
      readonly retcode: number;
    }
  | { readonly kind: 'silent'; readonly id: string; readonly jid: string };

export interface StartedJob<T = Data> {
  readonly jid: string;
  /** Those that are expected to answer. */
  readonly minions: readonly string[];
  /** Returns as they arrive, and then the minions that stayed silent. */
  readonly results: AsyncIterable<Result<T>>;
}

export interface Subscription {
  /** Settles when the master stops, or after `close`. */
  readonly closed: Promise<void>;
  close(): void;
}

export interface Client {
  /** Publishes a job. Rejects if no minion matches, or the master cannot be reached. */
  start<T = Data>(job: JobRequest): Promise<StartedJob<T>>;
  /** Runs a job to its end. */
  run<T = Data>(job: JobRequest): Promise<Result<T>[]>;
  /** Hears of each later event whose tag fits a glob. */
  subscribe(glob: string, listener: (tag: string, data: Fields) => void): Promise<Subscription>;
  fire(tag: string, data?: Fields): Promise<void>;
  /** Ends every job's results and every subscription, so that the program can exit. */
  close(): void;
}

/** A client of the master whose configuration is in `configDir`. The program must run as root or the master's user. */
export function connect({ configDir }: { readonly configDir?: string } = {}): Client {
  const { opts } = loadMasterConfig({ configDir });
  const client = new LocalClient(opts, socketLink(opts));
  const subscriptions = new Set<Subscription>();

  async function start<T>({ target, targetType, fun, args = [], kwargs, timeout }: JobRequest): Promise<StartedJob<T>> {
    const tgtType = targetType ?? (typeof target === 'string' ? 'glob' : 'list');
    const arg = [...args, ...(kwargs ? [{ ...kwargs, __kwarg__: true }] : [])].map(toValue);
    const job = await client.start({ tgt: toValue(target), tgtType, fun, arg }, { timeout });
    if (!job) throw new Error(`No minion matches ${target}`);
    return { jid: job.jid, minions: job.minions, results: resultsOf<T>(job.outcomes) };
  }

  return {
    start,
    async run<T>(job: JobRequest) {
      const results: Result<T>[] = [];
      for await (const result of (await start<T>(job)).results) results.push(result);
      return results;
    },
    async subscribe(glob, listener) {
      const hear = (tag: string, data: Dict): void => listener(tag, toJavaScript(data) as Fields);
      const subscription = await subscribeToEvents(opts, hear, compileGlob(glob));
      subscriptions.add(subscription);
      void subscription.closed.then(() => subscriptions.delete(subscription));
      return subscription;
    },
    fire: (tag, data) => fireEvents(opts, [{ tag, data: dict(data) }]),
    close() {
      client.close();
      for (const subscription of subscriptions) subscription.close();
    },
  };
}

async function* resultsOf<T>(outcomes: AsyncIterable<Outcome>): AsyncIterable<Result<T>> {
  for await (const outcome of outcomes) {
    const { id, jid } = outcome;
    if (outcome.kind === 'silent') yield { kind: 'silent', id, jid };
    else yield { kind: 'returned', id, jid, value: toJavaScript(outcome.value) as T, retcode: outcome.retcode };
  }
}
