import { type Job, LocalClient, narrowToSubset, type Outcome, runInBatches } from '@brine/client';
import type { Service } from '@brine/events';
import { compileGlob, Dict, dict, dictAt, equals, listAt, numberAt, textAt, truthy, type Value } from '@brine/values';
import { parseArguments } from '@brine/yaml';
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
    const runNested = async (request: Value): Promise<Value> => (await run(nestedCall(request as Dict))).report;
    this.byName = new Map<string, Service>([
      ['master.publish', (request) => this.publish(request as Dict)],
      ['master.start', (request) => this.start(request as Dict)],
      ['master.run', (requests) => Promise.all((requests as Value[]).map(runNested))],
      ['master.awaitEvents', (request) => this.awaitEvents(request as Dict)],
      ['master.fire', (event) => host.fire(...(event as [string, Dict]))],
    ]);
  }

  close(): void {
    for (const resource of this.open) resource.close();
  }

  /** Gives each minion's `ret`, `out`, `retcode` and `jid` in order of arrival, or `failed` for one that is missed. */
  private publish(request: Dict): Promise<Dict> {
    const client = new LocalClient(this.host.opts, this.host.link(textAt(request, 'user') ?? 'root'));
    return this.using(client, async () => {
      const results = new Dict();
      for await (const outcome of outcomesOf(client, request, this.host.opts)) {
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

  /** Publishes without waiting. Gives `jid` and `minions`, or nothing if no minion matches. */
  private start(request: Dict): Promise<Dict> {
    const client = new LocalClient(this.host.opts, this.host.link(textAt(request, 'user') ?? 'root'));
    return this.using(client, async () => dict({ ...(await client.publish(jobOf(request))) }));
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
  const { args, kwargs } = parseArguments(listAt(request, 'arg') ?? []);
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

function jobOf(request: Dict): Job {
  const [arg, kwarg] = [listAt(request, 'arg') ?? [], dictAt(request, 'kwarg')];
  return {
    tgt: request.get('tgt') ?? null,
    tgtType: textAt(request, 'tgt_type'),
    fun: textAt(request, 'fun') ?? '',
    arg: kwarg?.size ? [...arg, dict({ __kwarg__: true }).update(kwarg)] : arg,
    ret: textAt(request, 'ret'),
    retConfig: textAt(request, 'ret_config'),
    retKwargs: dictAt(request, 'ret_kwargs'),
  };
}

async function* outcomesOf(
  client: LocalClient,
  request: Dict,
  opts: Dict,
): AsyncGenerator<Outcome | { kind: 'missed'; id: string }> {
  const patience = {
    timeout: numberAt(request, 'timeout') || undefined,
    gatherJobTimeout: numberAt(request, 'gather_job_timeout') || undefined,
  };
  let job = jobOf(request);
  const [subset, size] = [numberAt(request, 'subset'), textAt(request, 'batch')];
  if (subset) job = await narrowToSubset(client, job, subset, patience);
  const expected = truthy(request.get('expect_minions'));
  if (!size) {
    const outcomes = (await client.start(job, patience))?.outcomes ?? [];
    for await (const outcome of outcomes) if (expected || outcome.kind === 'returned') yield outcome;
    return;
  }
  const pace = { size, wait: numberAt(request, 'batch_wait'), failhard: truthy(request.get('failhard')) };
  const register = { cachedir: textAt(opts, 'cachedir') ?? '', user: textAt(request, 'user') ?? 'root' };
  for await (const event of runInBatches(client, job, { ...patience, ...pace, register })) {
    // A minion that answered the ping and then fell silent, or was never given the job, has not done its part.
    if (event.kind === 'returned' || event.kind === 'silent') yield event;
    else if (event.kind === 'unreachable' && expected) yield { kind: 'missed', id: event.id };
    else if (event.kind === 'halted' && event.reason === 'stop')
      yield* event.unfinished.map((id) => ({ kind: 'missed' as const, id }));
  }
}
