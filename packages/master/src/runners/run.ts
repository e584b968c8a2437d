import { BusUnavailableError, fireEvents } from '@brine/events';
import { Counters, errorMessage, type Logger } from '@brine/host';
import { WorkerPool } from '@brine/runtime';
import { openStore, type Store } from '@brine/store';
import { type Dict, dict, textAt, truthy, type Value } from '@brine/values';
import { runnerServices } from './services.ts';

export interface RunnerJob {
  readonly jid: string;
  readonly name: string;
  readonly args: readonly Value[];
  readonly kwargs: Dict;
  readonly user: string;
  print(line: string): boolean;
}

export interface RunnerResult {
  readonly value: Value;
  /**
   * `flagged`: it ran, and found something wrong. `misused`: there is no such runner, or the arguments do not fit.
   * `failed`: it could not do its work. For the last two, `value` is the reason.
   */
  readonly status: 'ok' | 'flagged' | 'misused' | 'failed';
}

/** Runs a runner in a worker, with Salt's events around it, and stores its result. The master need not be up. */
export async function runRunner(opts: Dict, log: Logger, job: RunnerJob): Promise<RunnerResult> {
  const { jid, name, args, kwargs, user } = job;
  const store = await openStore(opts);
  try {
    const report = dict({ fun: `runner.${name}`, jid, user, fun_args: kwargs.size > 0 ? [...args, kwargs] : args });
    await announce(opts, `salt/run/${jid}/new`, report);
    const result = await inWorker(opts, log, store, job);
    report.update(dict({ return: result.value, success: result.status === 'ok' || result.status === 'flagged' }));
    if (truthy(opts.get('runner_returns')) && truthy(opts.get('job_cache'))) await remember(opts, store, jid, report);
    await announce(opts, `salt/run/${jid}/ret`, report);
    return result;
  } finally {
    store.close();
  }
}

async function inWorker(opts: Dict, log: Logger, store: Store, job: RunnerJob): Promise<RunnerResult> {
  const limits = { maxWorkers: 1, maxQueued: 0, idleMs: 0 };
  const pool = new WorkerPool({
    name: 'runner',
    program: 'runner-worker',
    setup: opts,
    log,
    counters: new Counters(),
    ...limits,
  });
  const { services, close } = runnerServices(opts, log, store, job.print);
  try {
    const reply = (await pool.run({
      name: 'runner',
      argument: [job.name, [...job.args], job.kwargs],
      services,
    })) as Dict;
    const status = (['misused', 'flagged'] as const).find((key) => reply.get(key) === true) ?? 'ok';
    return { value: reply.get('return') ?? null, status };
  } catch (error) {
    return { value: errorMessage(error), status: 'failed' };
  } finally {
    close();
    void pool.close('the runner ended');
  }
}

async function announce(opts: Dict, tag: string, data: Dict): Promise<void> {
  try {
    await fireEvents(opts, [{ tag, data }]);
  } catch (error) {
    if (!(error instanceof BusUnavailableError)) throw error;
  }
}

async function remember(opts: Dict, store: Store, jid: string, report: Dict): Promise<void> {
  const id = textAt(opts, 'id') ?? '';
  await Promise.all([
    store.addJob({ jid, load: dict({ fun: report.get('fun'), tgt: id, user: report.get('user') }), minions: [] }),
    store.addReturn({ jid, minion: id, result: dict({ return: report }), receivedAt: Date.now() }),
  ]);
}
