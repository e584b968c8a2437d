import { LocalClient } from '@brine/client';
import { fireEvents } from '@brine/events';
import type { Logger } from '@brine/host';
import type { Task } from '@brine/runtime';
import { KeyStore, requestKeyRotation, type Store } from '@brine/store';
import { compareText, Dict, dict, numberAt, textAt, truthy, type Value } from '@brine/values';
import { EventFeed } from './event-feed.ts';

export interface RunnerServices {
  readonly services: Task['services'];
  close(): void;
}

/** The asynchronous half of a `RunnerContext`. */
export function runnerServices(
  opts: Dict,
  log: Logger,
  store: Store,
  print: (line: string) => boolean,
): RunnerServices {
  let client: LocalClient | undefined;
  let feed: EventFeed | undefined;
  return {
    services: {
      publish(job) {
        client ??= new LocalClient(opts);
        return publish(client, job as Dict);
      },
      listJobs: async () => new Dict((await store.jobs()).map(({ jid, load }) => [jid, load])),
      findJob: (jid) => findJob(store, jid as string),
      async nextEvent(sockDir) {
        feed ??= new EventFeed(opts.copy().set('sock_dir', sockDir), log);
        const { tag, data } = await feed.next();
        return [tag, data];
      },
      deleteKey: (id) => deleteKey(opts, id as string),
      print: (line) => print(line as string),
    },
    close() {
      client?.close();
      feed?.close();
    },
  };
}

async function publish(client: LocalClient, job: Dict): Promise<Value> {
  const outcomes = await client.run(
    { tgt: job.get('tgt') ?? null, tgtType: textAt(job, 'tgtType'), fun: textAt(job, 'fun') ?? '' },
    {
      timeout: numberAt(job, 'timeout') || undefined,
      gatherJobTimeout: numberAt(job, 'gatherJobTimeout') || undefined,
    },
  );
  const returns = new Dict(
    outcomes.flatMap((outcome) => (outcome.kind === 'returned' ? [[outcome.id, outcome.value]] : [])),
  );
  return [returns, outcomes.filter(({ id }) => !returns.has(id)).map(({ id }) => id)];
}

async function findJob(store: Store, jid: string): Promise<Value> {
  const [job, returns] = [await store.job(jid), await store.returns(jid)];
  if (!job) return null;
  return dict({
    load: job.load,
    minions: job.minions.toSorted(compareText),
    returns: new Dict(returns.map(({ minion, result }) => [minion, result])),
    endedAt: returns.reduce((latest, { receivedAt }) => Math.max(latest, receivedAt), 0) || undefined,
  });
}

async function deleteKey(opts: Dict, id: string): Promise<null> {
  new KeyStore(textAt(opts, 'pki_dir') ?? '').remove('accepted', id);
  if (truthy(opts.get('rotate_aes_key'))) requestKeyRotation(opts);
  await fireEvents(opts, [{ tag: 'salt/key', data: dict({ result: true, act: 'delete', id }) }]);
  return null;
}
