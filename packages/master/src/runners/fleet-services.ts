import { type Job, LocalClient, narrowToSubset, type Outcome, runInBatches } from '@brine/client';
import type { Service } from '@brine/events';
import { splitArguments } from '@brine/runtime';
import { compileGlob, Dict, dict, dictAt, equals, listAt, numberAt, textAt, truthy, type Value } from '@brine/values';
import type { RunnerCall, RunnerHost, RunnerResult } from './call.ts';
import { EventFeed } from './event-feed.ts';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/**
 * What runners, orchestration and `saltutil` ask of the master. Each request is whole in itself, so the same services
 * answer a worker and, on the daemon's desk, any other process of the master's user.
 */
export class FleetServices {
  readonly byName: ReadonlyMap<string, Service>;
  private readonly host: RunnerHost;
  private readonly open = new Set<{ close(): void }>();

  constructor(host: RunnerHost, run: (call: RunnerCall) => Promise<RunnerResult>) {
    this.host = host;
    const runNested = async (request: Value): Promise<Value> => {
      const { report, status } = await run(nestedCall(request as Dict));
      return [report, status];
    };
    this.byName = new Map<string, Service>([
      ['master.publish', (request) => this.publish(request as Dict)],
      ['master.run', (requests) => Promise.all((requests as Value[]).map(runNested))],
      ['master.awaitEvents', (request) => this.awaitEvents(request as Dict)],
      ['master.fire', async (event) => (await host.fire(...(event as [string, Dict]))) ?? null],
    ]);
  }

  close(): void {
    for (const resource of this.open) resource.close();
  }

  /** Gives each minion's `ret`, `out`, `retcode` and `jid` in order of arrival, or `failed` for a silent one. */
  private publish(request: Dict): Promise<Dict> {
    const client = new LocalClient(this.host.opts, this.host.link(textAt(request, 'user') ?? 'root'));
    return this.using(client, async () => {
      const results = new Dict();
      for await (const outcome of outcomesOf(client, request)) {
        const { kind, id } = outcome;
        if (kind !== 'returned') results.set(id, dict({ failed: true }));
        else
          results.set(
            id,
            dict({ ret: outcome.value, out: outcome.outputter, retcode: outcome.retcode, jid: outcome.jid }),
          );
      }
      return results;
    });
  }

  /** Waits for an event under `tag` from each of `ids`. Gives those that came in time, in order. */
  private awaitEvents(request: Dict): Promise<Value[]> {
    const link = this.host.link('');
    const wants = compileGlob(textAt(request, 'tag') ?? '');
    const feed = new EventFeed((onEvent) => link.subscribe(onEvent, wants), this.host.log);
    const timer = setTimeout(
      () => feed.close(),
      Math.min((numberAt(request, 'timeout') ?? 0) * 1000, LONGEST_TIMER_MS),
    );
    const close = (): void => {
      clearTimeout(timer);
      feed.close();
      link.close();
    };
    return this.using({ close }, async () => {
      const [key = null, seen] = [request.get('key'), [] as Value[]];
      const owed = [...(listAt(request, 'ids') ?? [])];
      while (owed.length > 0) {
        const event = await feed.next();
        if (!event) break;
        const named = event.data.get(key) ?? dictAt(event.data, 'data')?.get(key) ?? [];
        for (const id of Array.isArray(named) ? named : [named]) {
          const index = owed.findIndex((candidate) => equals(candidate, id));
          if (index >= 0) seen.push(...owed.splice(index, 1));
        }
      }
      return seen;
    });
  }

  private async using<T>(resource: { close(): void }, work: () => Promise<T>): Promise<T> {
    this.open.add(resource);
    try {
      return await work();
    } finally {
      this.open.delete(resource);
      resource.close();
    }
  }
}

function nestedCall(request: Dict): RunnerCall {
  const { args, kwargs } = splitArguments(listAt(request, 'arg') ?? []);
  return {
    client: request.get('client') === 'wheel' ? 'wheel' : 'runner',
    name: textAt(request, 'fun') ?? '',
    args,
    kwargs: kwargs.update(dictAt(request, 'kwarg') ?? []),
    user: textAt(request, 'user') ?? 'UNKNOWN',
    saltenv: textAt(request, 'saltenv'),
    nested: true,
  };
}

async function* outcomesOf(
  client: LocalClient,
  request: Dict,
): AsyncGenerator<Outcome | { kind: 'unreachable'; id: string }> {
  const patience = {
    timeout: numberAt(request, 'timeout') || undefined,
    gatherJobTimeout: numberAt(request, 'gather_job_timeout') || undefined,
  };
  let job: Job = {
    tgt: request.get('tgt') ?? null,
    tgtType: textAt(request, 'tgt_type'),
    fun: textAt(request, 'fun') ?? '',
    arg: listAt(request, 'arg'),
  };
  const [subset, size] = [numberAt(request, 'subset'), textAt(request, 'batch')];
  if (subset) job = await narrowToSubset(client, job, subset, patience);
  if (!size) return yield* (await client.start(job, patience))?.outcomes ?? [];
  const batch = { ...patience, size, wait: numberAt(request, 'batch_wait'), failhard: truthy(request.get('failhard')) };
  for await (const event of runInBatches(client, job, batch)) {
    if (event.kind !== 'started' && event.kind !== 'halted') yield event;
  }
}
