import { EventEmitter } from 'node:events';
import { EventBus, ServiceDesk } from '@brine/events';
import { Cleanups, Counters, errorMessage, type Logger, openFileLimit } from '@brine/host';
import { WorkerPool } from '@brine/runtime';
import { isShared, openStore, type Store } from '@brine/store';
import { endpoint, PublishServer, RequestServer, type ServerOptions, SocketBudget } from '@brine/transport';
import { type Dict, numberAt, textAt, truthy } from '@brine/values';
import type { Activity } from './activity.ts';
import { Keyring } from './auth/keyring.ts';
import { SignIn } from './auth/sign-in.ts';
import { identifySubscriber } from './auth/subscribers.ts';
import { unmarkAsMirror } from './cluster/mirror-marker.ts';
import type { MasterCore } from './core.ts';
import { Duties } from './duties/duties.ts';
import { FEATURES } from './features/index.ts';
import { ownReturners } from './features/returners.ts';
import { Alerts, ownAlertsKind } from './health/alerts.ts';
import { JobLedger } from './jobs/ledger.ts';
import { Publisher } from './jobs/publisher.ts';
import { Returns } from './jobs/returns.ts';
import { SaltReceipts } from './jobs/salt-receipts.ts';
import { Journal } from './journal.ts';
import { KeyUpkeep } from './key-upkeep.ts';
import { MinionRecords } from './minion-records.ts';
import { Roster } from './presence/roster.ts';
import { LocalCommands } from './requests/local-commands.ts';
import { minionCommands } from './requests/minion-commands.ts';
import { MinionRequests } from './requests/minion-requests.ts';
import { createRouter } from './requests/router.ts';
import { dispatchInDaemon } from './runners/in-daemon.ts';
import type { Surroundings } from './surroundings.ts';

export interface RunningMaster {
  stop(): Promise<void>;
}

const FILE_WORKERS = 2;
const MAX_QUEUED_TASKS = 20_000;
const PRUNE_BATCH = 250;

/** Starts a master. It has bound its ports and sockets when this resolves; if it rejects, nothing is left running. */
export async function startMaster(opts: Dict, log: Logger): Promise<RunningMaster> {
  const cleanups = new Cleanups();
  try {
    const { core, ledger, budget } = await assembleCore(opts, log, cleanups);
    await serve(core, ledger, budget);
  } catch (error) {
    await cleanups.run();
    throw error;
  }
  return { stop: () => cleanups.run() };
}

async function assembleCore(
  opts: Dict,
  log: Logger,
  cleanups: Cleanups,
): Promise<{ core: MasterCore; ledger: JobLedger; budget: SocketBudget }> {
  const counters = new Counters();
  const [activity, roster]: [Activity, Roster] = [new EventEmitter(), new Roster()];
  const scope = { opts, log, counters, activity, roster, bus: new EventBus({ opts, log, counters }) };
  const heartbeat = {
    intervalMs: numberAt(opts, 'zmq_heartbeat_ivl') ?? 0,
    timeoutMs: numberAt(opts, 'zmq_heartbeat_timeout') ?? 0,
  };
  const budget = new SocketBudget(openFileLimit(), log, counters);
  // A port is taken first: it stops a second master before that can touch the first one's sockets.
  const server = new PublishServer({ ...serverOptions(scope, 'publish_port'), budget, watcher: roster, heartbeat });
  cleanups.add(() => server.close());
  await server.listen();
  const keyring = new Keyring(opts);
  const store = await openStore(opts);
  cleanups.add(() => store.close());
  server.identify = (message) => identifySubscriber(keyring, message);
  const { postgres } = store;
  const cluster =
    postgres &&
    (await (await import('./cluster/cluster.ts')).Cluster.join(scope, { postgres, keyring, server, cleanups }));
  if (!cluster) unmarkAsMirror(keyring.folders);
  budget.expect(keyring.folders.count('accepted'));
  const records = new MinionRecords(opts, store);
  await records.load(keyring.accepted);
  if (!cluster) await records.forgetRemoved(keyring.accepted);
  const ledger = new JobLedger(opts, store);
  const journal = new Journal(scope, store.log, postgres);
  const alerts = await Alerts.load(scope, store.documents, ownAlertsKind(opts));
  const duties = cluster && isShared(store) ? new Duties(scope, store, cluster) : undefined;
  const publisher = new Publisher(scope, { keyring, records, ledger, journal, server, roster });
  const openPool = (name: string, maxWorkers: number): WorkerPool => {
    const workers = pool(scope, name, maxWorkers);
    cleanups.add(() => workers.close('the master is stopping'));
    return workers;
  };
  const returners = ownReturners(scope);
  cleanups.add(() => returners.close());
  const parts = { desk: new ServiceDesk(), cleanups, store, journal, keyring, records, publisher, openPool };
  const runners = dispatchInDaemon({ ...scope, ...parts });
  return {
    core: { ...scope, ...parts, cluster, duties, alerts, runners, returners, minionCommands: new Map() },
    ledger,
    budget,
  };
}

async function serve(core: MasterCore, ledger: JobLedger, budget: SocketBudget): Promise<void> {
  const { opts, log, bus, desk, cleanups, store, keyring, records, publisher, cluster } = core;
  await cluster?.attach(core, ledger);
  const upkeep = new KeyUpkeep(core);
  bus.addListener((tag) => {
    if (tag === 'salt/key') upkeep.noteChange();
  });
  core.activity.on('sending', () => upkeep.catchUp());
  const receipts = new SaltReceipts(opts);
  const commands = minionCommands(core, {
    keyring,
    returns: new Returns(core, ledger, store, core.journal),
    journal: core.journal,
    records,
    filePool: core.openPool('file', FILE_WORKERS),
    pillarPool: core.openPool('pillar', numberAt(opts, 'worker_threads') ?? 5),
    desk,
    revoke: (id) => upkeep.revoke(id),
  });
  for (const [name, command] of commands) core.minionCommands.set(name, command);
  for (const feature of FEATURES) await feature(core);
  const minions = new MinionRequests(core, keyring, records, core.minionCommands);
  const router = createRouter(core, {
    signIn: new SignIn(core, keyring, cluster && ((applicant) => cluster.admit(core, applicant))),
    acceptedKeys: keyring.accepted,
    local: new LocalCommands(core, publisher, receipts),
    minions: cluster?.guard(core, ledger, minions) ?? minions,
    catchUpWithKeys: () => upkeep.catchUp(),
  });
  const requestServer = new RequestServer({ ...serverOptions(core, 'ret_port'), budget }, router);
  for (const part of [upkeep, receipts, bus, desk, requestServer]) cleanups.add(() => part.close());
  // Added last, so run first: the calls that it ends are still stored and announced.
  cleanups.add(() => core.runners.close('the master is stopping'));
  // Before even that, so that another master takes those calls up.
  cleanups.add(() => core.duties?.stop());
  await requestServer.listen();
  await desk.listen(opts);
  await bus.listen();
  core.activity.emit('ready');
  core.duties?.seek('pruning', () => {});
  core.duties?.start();

  const maintain = async (): Promise<void> => {
    upkeep.catchUp();
    upkeep.sweepSoon();
    // Another master may be pruning.
    if (cluster) ledger.forgetRecent();
    if (core.duties?.has('pruning') ?? true) await pruneJobs(opts, store, ledger);
  };
  const timer = setInterval(
    () => maintain().catch((error) => log.error(`Maintenance failed: ${errorMessage(error)}`)),
    (numberAt(opts, 'loop_interval') || 60) * 1000,
  );
  cleanups.add(() => clearInterval(timer));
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
