import { errorMessage } from '@brine/host';
import {
  type Address,
  addressToValue,
  builtInSpec,
  type Feed,
  type FollowerSpec,
  Followers,
  type FollowScope,
  resolveSettings,
  returnerNames,
} from '@brine/returners';
import { Returners, ReturnerWorkers, ship } from '@brine/runtime';
import type { Log } from '@brine/store';
import { compileGlob, Dict, dict, numberAt, textAt, textsAt, truthy } from '@brine/values';
import type { MasterCore } from '../core.ts';
import { type Term, whenOnDuty } from '../duties/term.ts';
import { EVENT_STREAM } from '../journal.ts';
import type { Surroundings } from '../surroundings.ts';
import { REACTOR_FOLLOWER } from './reactor/progress.ts';

interface Subscription extends Pick<FollowerSpec, 'key' | 'gather'> {
  readonly address: Address;
  readonly feed: Feed;
  wants(tag: string): boolean;
}

/** How long a part of `event_return_queue` waits when `event_return_queue_max_seconds` is not set. */
const DEFAULT_GATHER_SECONDS = 5;
const FOLLOWERS_KIND = 'log/followers';
const POLL_MS = 2000;
const STOP_GRACE_MS = 2000;
const PRUNE_TIMEOUT_MS = 30 * 60_000;

/** `event_return`, `master_job_cache` and `ext_job_cache`: each returner follows the event log. */
export async function followWithReturners(core: MasterCore): Promise<void> {
  const { opts, journal, cluster } = core;
  const subscriptions = subscriptionsOf(opts);
  await core.returners.start();
  let followers: Followers | undefined;
  const own = subscriptions.map(({ key }) => key);
  if (cluster) await declareFollowers(core, truthy(opts.get('reactor')) ? [...own, REACTOR_FOLLOWER] : own);
  await whenOnDuty(core, 'returners', async (term) => {
    const kept = cluster ? await term.persist(() => declaredFollowers(core)) : own;
    await term.persist(() => forgetFormerFollowers(core, term.log, kept));
    if (kept.length > 0) followers = await follow(core, term, subscriptions);
  });
  for (const { address, feed } of subscriptions) {
    if (feed === 'jobs' && builtInSpec(opts, address.name)?.isPruned) pruneRegularly(core, address);
  }
  if (subscriptions.length === 0) return;
  journal.keep(
    (tag) => subscriptions.some(({ wants }) => wants(tag)),
    () => followers?.wake(),
  );
}

/** Another master may be the one that follows, and the cursors must be there before this one's first event is. */
async function declareFollowers({ opts, store }: MasterCore, keys: readonly string[]): Promise<void> {
  await store.documents.put(FOLLOWERS_KIND, textAt(opts, 'id') ?? '', keys);
  for (const key of keys) await store.log.follow(EVENT_STREAM, key);
}

/** Those of every member, whose configs differ while a change is rolled out. */
async function declaredFollowers({ store, cluster }: MasterCore): Promise<string[]> {
  const declared = await store.documents.all<string[]>(FOLLOWERS_KIND);
  return cluster?.members().flatMap(({ id }) => declared.get(id) ?? []) ?? [];
}

/** The followers also trim the log, for a cluster's reactor too. */
async function follow(core: MasterCore, term: Term, subscriptions: readonly Subscription[]): Promise<Followers> {
  const { opts, log, counters, store } = core;
  const pool = new ReturnerWorkers((name) => core.openPool(name, Math.max(1, subscriptions.length)));
  const scope = { log, counters, entries: term.log, announce: announcer(core), isPaused: () => !term.isSure };
  const followers = new Followers(scope, opts);
  term.cleanups.add(async () => {
    // A batch that is cut short would be sent again.
    const timer = setTimeout(() => void pool.close('the master is stopping'), STOP_GRACE_MS);
    await followers.stop();
    clearTimeout(timer);
    await pool.close('the returners have stopped');
  });
  for (const { address, feed, ...spec } of subscriptions) {
    const deliver: FollowerSpec['deliver'] = (entries) => ship(pool, address, feed, entries);
    await term.persist(() => followers.add({ ...spec, stream: EVENT_STREAM, name: address.name, deliver }));
  }
  const stopWatching = store.postgres?.watch('log', POLL_MS, () => followers.wake());
  term.cleanups.add(() => stopWatching?.());
  followers.wake();
  return followers;
}

export function ownReturners(scope: Surroundings): Returners {
  const { opts, log, counters } = scope;
  const data = { opts, grains: dict({ id: opts.get('id') }), pillar: new Dict() };
  return new Returners({ data, log, counters, announce: announcer(scope) });
}

function announcer({ bus }: Surroundings): FollowScope['announce'] {
  return (name, what, data) => bus.fire(`brine/returner/${name}/${what}`, dict({ returner: name, ...data }));
}

function subscriptionsOf(opts: Dict): Subscription[] {
  const subscribe = (option: string, feed: Feed, terms: Pick<Subscription, 'wants' | 'gather'>): Subscription[] => {
    const given = opts.get(option) === 'local_cache' && feed === 'jobs' ? '' : opts.get(option);
    return returnerNames(opts, given, feed === 'events' ? 'events' : 'cache', `The option '${option}'`).map((name) => {
      const address = { name, opts, settings: resolveSettings({ name }, [opts]) };
      return { key: `${option}:${name}`, address, feed, ...terms };
    });
  };
  const seconds = numberAt(opts, 'event_return_queue_max_seconds') || DEFAULT_GATHER_SECONDS;
  const gather = { count: numberAt(opts, 'event_return_queue') ?? 0, ms: seconds * 1000 };
  const isLoad = (tag: string): boolean => /^salt\/job\/[\d_]+\/publish$/.test(tag);
  const keepsReturns = truthy(opts.get('job_cache')) && !truthy(opts.get('ext_job_cache'));
  const isReturn = (tag: string): boolean =>
    /^salt\/job\/[\d_]+\/ret\//.test(tag) ||
    (truthy(opts.get('runner_returns')) && /^salt\/run\/[\d_]+\/ret$/.test(tag));
  return [
    ...subscribe('event_return', 'events', { wants: eventFilter(opts), gather }),
    ...subscribe('master_job_cache', 'jobs', { wants: (tag) => isLoad(tag) || (keepsReturns && isReturn(tag)) }),
    ...subscribe('ext_job_cache', 'loads', { wants: isLoad }),
  ];
}

function eventFilter(opts: Dict): (tag: string) => boolean {
  const allowed = textsAt(opts, 'event_return_whitelist').map(compileGlob);
  const denied = textsAt(opts, 'event_return_blacklist').map(compileGlob);
  return (tag) =>
    (allowed.length === 0 || allowed.some((matches) => matches(tag))) && !denied.some((matches) => matches(tag));
}

/** A returner that has left the config must not hold the log for ever. */
async function forgetFormerFollowers({ log }: MasterCore, entries: Log, current: readonly string[]): Promise<void> {
  for (const { stream, follower } of await entries.cursors()) {
    if (stream !== EVENT_STREAM || current.includes(follower)) continue;
    const unread = await entries.unfollow(stream, follower);
    if (unread > 0) log.warning(`${follower} is no longer configured, and will not get its last ${unread} events`);
  }
  const everything = { before: Number.POSITIVE_INFINITY, maxBytes: 0 };
  while (current.length === 0 && (await entries.bytes()) > 0) await entries.evict(everything, 10_000);
}

/** `keep_jobs_seconds` and `archive_jobs`, for a job cache in a database. */
function pruneRegularly(core: MasterCore, address: Address): void {
  const { opts, log, counters, cleanups } = core;
  if ((numberAt(opts, 'keep_jobs_seconds') ?? 0) <= 0) return;
  const pool = core.openPool('returner', 1);
  const argument = addressToValue(address).set('archive', truthy(opts.get('archive_jobs')));
  let isPruning = false;
  const prune = (): void => {
    if (isPruning || core.duties?.has('returners') === false) return;
    isPruning = true;
    pool
      .run({ name: 'prune', argument, timeoutMs: PRUNE_TIMEOUT_MS })
      .catch((error) => {
        if (counters.add('prunes_failed'))
          log.error(`Cannot remove old jobs from ${address.name}: ${errorMessage(error)}`);
      })
      .finally(() => {
        isPruning = false;
      });
  };
  const timer = setInterval(prune, (numberAt(opts, 'loop_interval') || 60) * 1000);
  cleanups.add(() => clearInterval(timer));
}
