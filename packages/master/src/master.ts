import { EventBus } from '@brine/events';
import { Counters, errorMessage, type Logger } from '@brine/host';
import { WorkerPool } from '@brine/runtime';
import { openStore, type Store } from '@brine/store';
import { endpoint, PublishServer, RequestServer, type ServerOptions } from '@brine/transport';
import { type Dict, numberAt, textAt, truthy } from '@brine/values';
import { Keyring } from './auth/keyring.ts';
import { SignIn } from './auth/sign-in.ts';
import { JobLedger } from './jobs/ledger.ts';
import { Publisher } from './jobs/publisher.ts';
import { Returns } from './jobs/returns.ts';
import { SaltReceipts } from './jobs/salt-receipts.ts';
import { KeyUpkeep } from './key-upkeep.ts';
import { MinionRecords } from './minion-records.ts';
import { LocalCommands } from './requests/local-commands.ts';
import { minionCommands } from './requests/minion-commands.ts';
import { MinionRequests } from './requests/minion-requests.ts';
import { createRouter } from './requests/router.ts';
import type { Surroundings } from './surroundings.ts';

export interface RunningMaster {
  stop(): Promise<void>;
}

const FILE_WORKERS = 2;
const MAX_QUEUED_TASKS = 20_000;
const PRUNE_BATCH = 100;

/** Starts a master. It has bound its ports and sockets when this resolves; if it rejects, nothing is left running. */
export async function startMaster(opts: Dict, log: Logger): Promise<RunningMaster> {
  const cleanups: (() => unknown)[] = [];
  const stop = async (): Promise<void> => {
    for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
  };
  try {
    await assemble(opts, log, (cleanup) => cleanups.push(cleanup));
  } catch (error) {
    await stop();
    throw error;
  }
  return { stop };
}

async function assemble(opts: Dict, log: Logger, onStop: (cleanup: () => unknown) => void): Promise<void> {
  const counters = new Counters();
  const bus = new EventBus({ opts, log, counters, onForeignEvent: (tag) => tag === 'salt/key' && upkeep.sweepSoon() });
  const scope: Surroundings = { opts, log, counters, bus };
  // A port is taken first: it stops a second master before that can touch the first one's sockets.
  const publishServer = new PublishServer(serverOptions(scope, 'publish_port'));
  onStop(() => publishServer.close());
  await publishServer.listen();

  const keyring = new Keyring(opts);
  const store = await openStore(opts);
  onStop(() => store.close());
  const records = new MinionRecords(opts, store);
  await records.load(keyring.accepted);
  const ledger = new JobLedger(opts, store);
  const publisher = new Publisher(scope, { keyring, records, ledger, server: publishServer });
  const upkeep = new KeyUpkeep(scope, keyring, records, publisher);
  const receipts = new SaltReceipts(opts);
  const [filePool, pillarPool] = [
    pool(scope, 'file', FILE_WORKERS),
    pool(scope, 'pillar', numberAt(opts, 'worker_threads') ?? 5),
  ];
  onStop(() => Promise.all([filePool, pillarPool].map((workers) => workers.close('the master is stopping'))));
  onStop(() => receipts.close());

  const returns = new Returns(scope, ledger, store);
  const commands = minionCommands(scope, { returns, records, filePool, pillarPool, revoke: (id) => upkeep.revoke(id) });
  const router = createRouter(scope, {
    signIn: new SignIn(scope, keyring),
    local: new LocalCommands(scope, publisher, receipts),
    minions: new MinionRequests(scope, keyring, records, commands),
    catchUpWithKeys: () => upkeep.catchUp(),
  });
  const requestServer = new RequestServer(serverOptions(scope, 'ret_port'), router);
  onStop(() => bus.close());
  onStop(() => requestServer.close());
  await requestServer.listen();
  await bus.listen();

  const maintain = async (): Promise<void> => {
    upkeep.catchUp();
    upkeep.sweepSoon();
    await pruneJobs(opts, store, ledger);
  };
  const timer = setInterval(
    () => maintain().catch((error) => log.error(`Maintenance failed: ${errorMessage(error)}`)),
    (numberAt(opts, 'loop_interval') || 60) * 1000,
  );
  onStop(() => clearInterval(timer));
  await records.forgetRemoved(keyring.accepted);
}

function serverOptions({ opts, log, counters }: Surroundings, portOption: string): ServerOptions {
  const configured = textAt(opts, 'interface') ?? '0.0.0.0';
  const host = configured === '0.0.0.0' && truthy(opts.get('ipv6')) ? '::' : configured;
  const backlog = numberAt(opts, 'zmq_backlog') ?? 1000;
  return { endpoint: endpoint(opts, host, numberAt(opts, portOption) ?? 0), backlog, log, counters };
}

function pool({ opts, log, counters }: Surroundings, name: string, maxWorkers: number): WorkerPool {
  const idleMs = (numberAt(opts, 'worker_idle_timeout') ?? 20) * 1000;
  const program = `${name}-worker`;
  return new WorkerPool({ name, program, setup: opts, maxWorkers, maxQueued: MAX_QUEUED_TASKS, idleMs, log, counters });
}

/** In small transactions, between which requests are answered. */
async function pruneJobs(opts: Dict, store: Store, ledger: JobLedger): Promise<void> {
  const keepSeconds = numberAt(opts, 'keep_jobs_seconds') ?? 0;
  if (keepSeconds <= 0) return;
  while ((await store.pruneJobs(Date.now() - keepSeconds * 1000, PRUNE_BATCH)) > 0) ledger.forgetRecent();
}
