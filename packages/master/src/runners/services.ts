import { subscribeToEvents } from '@brine/events';
import { errorMessage } from '@brine/host';
import type { Task } from '@brine/runtime';
import type { Store } from '@brine/store';
import { compareText, Dict, dict, type Value } from '@brine/values';
import { withoutRequisites } from '../jobs/requisites.ts';
import type { RunnerCall, RunnerHost } from './call.ts';
import { EventFeed } from './event-feed.ts';
import type { FleetServices } from './fleet-services.ts';
import type { JobCaches } from './job-caches.ts';
import { addPastJobs } from './past-jobs.ts';
import type { Turn } from './turnstile.ts';

interface RunningCall {
  readonly call: RunnerCall;
  readonly tag: string;
  readonly turn: Turn | undefined;
  readonly caches: JobCaches;
}

/** The asynchronous half of a `RunnerContext`. */
export function runnerServices(
  host: RunnerHost,
  fleet: FleetServices,
  { call, tag, turn, caches }: RunningCall,
): { services: Task['services']; close(): void } {
  const { opts, log, store } = host;
  let feed: EventFeed | undefined;
  const services: Task['services'] = {
    started() {
      turn?.startClock();
      return null;
    },
    ask(question) {
      const [name, argument] = question as [string, Value];
      const service = fleet.byName.get(name);
      if (!service) return host.ask(name, argument);
      if (name !== 'master.fire') turn?.slow();
      return service(argument);
    },
    askIfRunning: (question) => askIfRunning(host, ...(question as [string, number])),
    documents: async (kind) => JSON.stringify([...(await (await store()).documents.all(kind as string))]),
    addJobs: async (rows) => addPastJobs(await store(), rows),
    listJobs: async () => new Dict((await (await store()).jobs()).map(({ jid, load }) => [jid, load])),
    findJob: async (jid) => findJob(await store(), jid as string),
    queryCache: (question) => caches.query(...(question as [string, string, string])),
    minionData: async () =>
      new Dict(
        (await (await store()).minions()).map(({ id, grains, pillar, mine }) => [id, dict({ grains, pillar, mine })]),
      ),
    async nextEvent(sockDir) {
      turn?.slow();
      feed ??= new EventFeed((onEvent) => subscribeToEvents(opts.copy().set('sock_dir', sockDir), onEvent), log);
      const event = await feed.next();
      return event ? [event.tag, event.data] : null;
    },
    print: (line) => call.terminal?.print(line as string) ?? false,
    progress(data) {
      call.terminal?.progress(data as Dict);
      return host.fire(`${tag}/progress`, data as Dict);
    },
  };
  return { services, close: () => feed?.close() };
}

/** A master that hangs still accepts connections, so only time tells. */
function askIfRunning(host: RunnerHost, service: string, timeoutMs: number): Promise<Dict> {
  return new Promise((resolve) => {
    const timer = setTimeout(
      () => resolve(dict({ fault: `The master did not answer within ${timeoutMs / 1000} s` })),
      timeoutMs,
    );
    host
      .ask(service, null)
      .then(
        (answer) => resolve(dict({ answer })),
        (error) => resolve(dict({ fault: errorMessage(error) })),
      )
      .finally(() => clearTimeout(timer));
  });
}

async function findJob(store: Store, jid: string): Promise<Value> {
  const [job, returns] = [await store.job(jid), await store.returns(jid)];
  if (!job) return null;
  return dict({
    load: job.load,
    minions: job.minions.toSorted(compareText),
    returns: new Dict(returns.map(({ minion, result }) => [minion, withoutRequisites(result)])),
    endedAt: returns.reduce((latest, { receivedAt }) => Math.max(latest, receivedAt), 0) || undefined,
  });
}
