import { isJid } from '@brine/host';
import { isValidMinionId } from '@brine/store';
import { type Dict, truthy } from '@brine/values';
import { type Applicant, admit, type Verdict } from '../auth/admission.ts';
import type { MasterCore } from '../core.ts';
import type { JobLedger } from '../jobs/ledger.ts';
import { isProbeJid } from '../presence/prober.ts';
import type { Sender } from '../requests/minion-commands.ts';
import { Refusal } from '../requests/refusal.ts';
import type { Desks } from '../requests/router.ts';
import type { Cluster } from './cluster.ts';

/** As `admit`, against the database. Afterwards the keyring has the keys that every master would hand out. */
export async function admitToCluster(core: MasterCore, cluster: Cluster, applicant: Applicant): Promise<Verdict> {
  const { id } = applicant;
  const verdict = await cluster.keys.change(id, (keys) => admit(core, keys, applicant));
  if (verdict !== 'accept') return verdict;
  await cluster.keys.rotated();
  await cluster.catchUp();
  const key = core.keyring.accepted.get(id);
  if (key) await cluster.sessions.prepare(id, key);
  return verdict;
}

/** Before a minion is told to sign in again, looks whether it has done so on another master. */
export function withSharedSessions(
  { keyring }: MasterCore,
  cluster: Cluster,
  minions: Desks['minions'],
): Desks['minions'] {
  const { sessions } = cluster;
  const answer: Desks['minions']['answer'] = async (envelope, version, bytes, isAwaited) => {
    const id = envelope.get('id');
    if (version < 3) await cluster.catchUp();
    if (version < 3 || !isValidMinionId(id)) return minions.answer(envelope, version, bytes, isAwaited);
    const salt = sessions.saltOf(id);
    try {
      return await minions.answer(envelope, version, bytes, isAwaited);
    } catch (error) {
      if (!(error instanceof Refusal && error.isRoutine)) throw error;
      await cluster.catchUp();
      if (keyring.accepted.get(id)) await sessions.refresh(id);
      if (sessions.saltOf(id) === salt) throw error;
      return minions.answer(envelope, version, bytes, isAwaited);
    }
  };
  return {
    refuseDowngrade: (id) => minions.refuseDowngrade(id),
    answer: (...request) => cluster.lifeline.patiently(() => answer(...request)),
  };
}

/** The commands that differ in a cluster. */
export function adaptCommands({ opts, minionCommands }: MasterCore, cluster: Cluster, ledger: JobLedger): void {
  /** The store keeps one return for each job and minion, so most need no entry among the requests. */
  const isRepeatHarmless = async (id: string, load: Dict): Promise<boolean> => {
    const jid = load.get('jid');
    if (isProbeJid(jid)) return true;
    const terms = isJid(jid) ? await ledger.terms(jid) : undefined;
    // Its batch may have been published elsewhere a moment ago.
    if (terms && !terms.openToAll && !terms.minions.has(id)) await cluster.catchUp();
    return terms !== undefined && truthy(opts.get('job_cache'));
  };
  const adapt = (name: string, senderFor: (sender: Sender, load: Dict) => Sender | Promise<Sender>): void => {
    const command = minionCommands.get(name);
    if (!command) throw new Error(`There is no command ${name}`);
    minionCommands.set(name, {
      anonymous: false,
      run: async (load, sender) => command.run(load, await senderFor(sender, load)),
    });
  };
  // Entering a request in the register takes time, and brings this master up to date. The key may be gone by then.
  const checked = (sender: Sender): Sender => ({
    ...sender,
    once: (effect) =>
      sender.once(() => {
        sender.requireKey();
        return effect();
      }),
  });
  for (const [name, { anonymous }] of [...minionCommands]) if (!anonymous && name !== '_return') adapt(name, checked);
  adapt('_return', async (sender, load) =>
    (await isRepeatHarmless(sender.id, load)) ? { ...sender, once: (effect) => effect() } : checked(sender),
  );
  // Each reads the minion's entries and writes them all back, and each job of a Salt minion has its own connection.
  for (const name of ['_mine', '_mine_delete', '_mine_flush']) {
    adapt(name, (sender) => ({
      ...sender,
      once: (effect) => sender.once(() => cluster.register.inTurn(`mine ${sender.id}`, effect)),
    }));
  }
  // These give out secrets, which a master that has yet to hear of a deletion must not.
  for (const name of ['_mine_get', '_pillar', 'brine_shared_keys']) {
    adapt(name, async (sender) => {
      await cluster.catchUp();
      sender.requireKey();
      return sender;
    });
  }
}
