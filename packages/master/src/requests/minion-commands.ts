import type { ServiceDesk } from '@brine/events';
import { FILE_COMMANDS } from '@brine/fileserver';
import { isStateRun, type WorkerPool } from '@brine/runtime';
import { Dict, dict, dictAt, pack, textAt, truthy, type Value } from '@brine/values';
import type { AcceptedKey } from '../auth/accepted-keys.ts';
import type { Keyring } from '../auth/keyring.ts';
import type { Returns } from '../jobs/returns.ts';
import type { Journal } from '../journal.ts';
import type { MinionRecords } from '../minion-records.ts';
import type { Observed, Surroundings } from '../surroundings.ts';
import { MinionEvents } from './minion-events.ts';
import { Refusal } from './refusal.ts';

/** The minion that sent a request. */
export interface Sender {
  readonly id: string;
  readonly key: AcceptedKey;
  /** False once it has given up waiting for the answer. */
  isAwaited(): boolean;
  /** Runs `effect` unless this request is a repeat, which gets the first answer. */
  once(effect: () => Promise<Value>): Promise<Value>;
  /** For work that has had to wait: refuses the request if the key has been deleted meanwhile. */
  requireKey(): void;
}

/** A command that any signed-in minion may use without saying who it is, or one that acts for its sender. */
export type MinionCommand =
  | { readonly anonymous: true; run(load: Dict): Value | Promise<Value> }
  | { readonly anonymous: false; run(load: Dict, sender: Sender): Value | Promise<Value> };

export interface CommandParts {
  readonly keyring: Keyring;
  readonly returns: Returns;
  readonly journal: Journal;
  readonly records: MinionRecords;
  /** Apart, so that slow pillar never holds up a file. */
  readonly filePool: WorkerPool;
  readonly pillarPool: WorkerPool;
  /** For pillar templates that call runners. */
  readonly desk: ServiceDesk;
  revoke(id: string): Promise<void>;
}

const PILLAR_TIMEOUT_MS = 180_000;
/** The master holds every minion's grains in memory, and matches targets against them. */
const MAX_GRAINS_BYTES = 4 * 1024 * 1024;

/** The only names that a minion can call. */
export function minionCommands(scope: Observed, parts: CommandParts): ReadonlyMap<string, MinionCommand> {
  const { opts } = scope;
  const files = async (command: string, load: Dict): Promise<Value> =>
    parts.filePool.run({ name: 'file', argument: [command, load] });
  const withEffect = (effect: (load: Dict, sender: Sender) => Value | Promise<Value>): MinionCommand => ({
    anonymous: false,
    run: (load, sender) => sender.once(async () => effect(load, sender)),
  });
  // These workers then start while the minion's does, and not each in its turn.
  scope.activity.on('publish', (load) => {
    if (isStateRun(load)) for (const pool of [parts.filePool, parts.pillarPool]) pool.warmUp();
  });
  const events = new MinionEvents(scope);
  const tops: MinionCommand = truthy(opts.get('master_tops'))
    ? { anonymous: false, run: (_, { id }) => serveTops(scope, parts, id) }
    : { anonymous: true, run: () => new Dict() };
  return new Map<string, MinionCommand>([
    ...[...FILE_COMMANDS].map((name): [string, MinionCommand] => [
      name,
      { anonymous: true, run: (load) => files(name, load) },
    ]),
    ['_master_opts', { anonymous: true, run: () => masterOptions(opts, parts.filePool) }],
    ['_master_tops', tops],
    ['_ext_nodes', tops],
    ['_pillar', { anonymous: false, run: (load, sender) => servePillar(scope, parts, load, sender) }],
    ['_return', withEffect(async (load, { id }) => ((await parts.returns.receive(id, load)) ? null : false))],
    ['_file_recv', withEffect((load, { id }) => parts.filePool.run({ name: 'upload', argument: [id, load] }))],
    [
      '_minion_event',
      withEffect(async (load, sender) => {
        await events.relay(sender, load, () => parts.journal.stored());
        return null;
      }),
    ],
    [
      'revoke_auth',
      withEffect(async (_, { id }) => {
        const allowed = truthy(opts.get('allow_minion_key_revoke'));
        if (allowed) await parts.revoke(id);
        return allowed;
      }),
    ],
    ['brine_shared_keys', { anonymous: false, run: (load) => parts.keyring.sharedSince(textAt(load, 'after') ?? '') }],
    // Every 3008 minion reports its resources at start, and nearly always has none.
    ['_register_resources', { anonymous: false, run: (load) => !truthy(load.get('resources')) }],
  ]);
}

/** The options that a master imposes on its minions' state runs. */
const IMPOSED_OPTIONS = `top_file_merging_strategy env_order default_top renderer failhard state_top state_top_saltenv
  nodegroups state_auto_order state_events state_aggregate jinja_env jinja_sls_env jinja_lstrip_blocks
  jinja_trim_blocks`.split(/\s+/);

async function masterOptions(opts: Dict, filePool: WorkerPool): Promise<Dict> {
  const [environments, revision] = (await filePool.run({ name: 'stateRun', argument: null })) as [string[], Value];
  const files = dict({
    file_roots: new Dict(environments.map((name) => [name, []])),
    file_revision: revision ?? undefined,
    file_manifest: true,
  });
  return files.update(IMPOSED_OPTIONS.map((name) => [name, opts.get(name) ?? null]));
}

async function serveTops({ log }: Surroundings, { pillarPool }: CommandParts, id: string): Promise<Value> {
  try {
    return await pillarPool.run({ name: 'tops', argument: id });
  } catch (error) {
    log.error(`Cannot find the states of ${id}: ${(error as Error).message}`);
    // The protocol has no error here. An SLS that cannot exist stops any minion's highstate, and shows its name.
    return dict({ base: ['<master_tops failed: see the master log>'] });
  }
}

async function servePillar(scope: Surroundings, parts: CommandParts, load: Dict, sender: Sender): Promise<Value> {
  const { opts, log, counters, bus } = scope;
  const { id, key } = sender;
  const grains = (dictAt(load, 'grains') ?? new Dict()).set('id', id);
  if (pack(grains).length > MAX_GRAINS_BYTES) {
    const refusal = `The grains of ${id} are over the limit of ${MAX_GRAINS_BYTES} bytes`;
    if (counters.add('grains_refused')) log.error(refusal);
    return dict({ _errors: [refusal] });
  }
  const pillar = await compilePillar(scope, parts, sender, load.set('grains', grains));
  sender.requireKey();
  if (!truthy(opts.get('minion_data_cache'))) return pillar;
  await sender.once(async () => {
    // Pillar for one run, or with parts missing, must not decide what `-I` targets.
    const isTypical =
      !['pillar_override', 'ext', 'explain'].some((part) => truthy(load.get(part))) && !pillar.has('_errors');
    // A store that fails raises its own alert, and the minion can still have its pillar.
    await parts.records.update(id, key, isTypical ? { grains, pillar } : { grains }).catch(() => undefined);
    if (truthy(opts.get('minion_data_cache_events'))) {
      bus.fire(`minion/refresh/${id}`, dict({ 'Minion data cache refresh': id }));
    }
    return null;
  });
  return pillar;
}

/** A failure is an error in the pillar, which stops a state run; an empty pillar would let it go on. */
async function compilePillar(
  { log, counters }: Surroundings,
  { pillarPool, desk }: CommandParts,
  { id, isAwaited }: Sender,
  load: Dict,
): Promise<Dict> {
  // Otherwise a queue that is longer than minions' patience would serve only those who have left, and never shrink.
  const confirm = (): void => {
    if (isAwaited()) return;
    counters.add('pillar_requests_abandoned');
    throw new Refusal(`${id} no longer waits for its pillar`, 'routine');
  };
  try {
    const services = { ask: (question: Value) => desk.ask(...(question as [string, Value])) };
    return (await pillarPool.run({
      name: 'pillar',
      argument: [id, load],
      services,
      confirm,
      timeoutMs: PILLAR_TIMEOUT_MS,
    })) as Dict;
  } catch (error) {
    if (error instanceof Refusal) throw error;
    log.error(`Cannot compile the pillar of ${id}: ${(error as Error).message}`);
    return dict({ _errors: ['The master could not compile pillar. Please see master log for details.'] });
  }
}
