import { type EventBus, encodeBody } from '@brine/events';
import { isJid } from '@brine/host';
import type { Store } from '@brine/store';
import { Dict, dict, dictAt, listAt, str, textAt, truthy, type Value } from '@brine/values';
import type { MasterCore } from '../core.ts';
import type { Journal } from '../journal.ts';
import { isProbeJid } from '../presence/prober.ts';
import type { Observed } from '../surroundings.ts';
import type { JobLedger } from './ledger.ts';

/** Takes in minions' results: checks that the job was theirs, stores them, then announces them. */
export class Returns {
  private readonly scope: Observed & { readonly bus: EventBus };
  private readonly ledger: JobLedger;
  private readonly store: Store;
  private readonly journal: Journal;

  constructor(scope: Observed & { readonly bus: EventBus }, ledger: JobLedger, store: Store, journal: Journal) {
    this.scope = scope;
    this.ledger = ledger;
    this.store = store;
    this.journal = journal;
  }

  /** `id` is the sender's authenticated id. False if the return is refused. */
  async receive(id: string, load: Dict): Promise<boolean> {
    const { opts, log, bus, counters, activity } = this.scope;
    const claimed = load.get('jid');
    if (isProbeJid(claimed)) {
      activity.emit('probeAnswer', id, load);
      return true;
    }
    const terms = isJid(claimed) ? await this.ledger.terms(claimed) : undefined;
    const allowed = !terms || terms.openToAll || terms.minions.has(id);
    if (!load.has('return') || load.has('resource_id') || !allowed) {
      if (counters.add('returns_refused')) log.warning(`Refused a return from ${id}: it is malformed, or not its job`);
      return false;
    }
    // A scheduled job with `return_job: nocache` is announced, and not stored.
    const isKept = claimed !== 'nocache';
    const jid = terms || !isKept ? (claimed as string) : await this.adopt(id, load);
    if (!(await announceReturn({ opts, log, bus, store: this.store, journal: this.journal }, jid, id, load)))
      return true;
    activity.emit('return', id, load, terms !== undefined);
    await this.journal.stored();
    return true;
  }

  /** A job of the minion's own, or one that another master published, gets a new jid: no minion picks its own. */
  private async adopt(id: string, load: Dict): Promise<string> {
    const claimed = load.get('jid');
    if (isJid(claimed)) load.set('original_jid', claimed);
    load.update(dict({ arg: load.get('arg') ?? load.get('fun_args') ?? [], tgt_type: 'glob', tgt: id }));
    const job = new Dict(JOB_KEYS.flatMap((key) => (load.has(key) ? [[key, load.get(key) as Value]] : [])));
    const jid = await this.ledger.open(job.set('tgt', id), [id]);
    load.set('jid', jid);
    return jid;
  }
}

/** Stores a return whose sender has been checked, and puts it on the bus. False for a repeat. */
export async function announceReturn(
  scope: Pick<MasterCore, 'opts' | 'log' | 'bus' | 'store' | 'journal'>,
  jid: string,
  id: string,
  load: Dict,
): Promise<boolean> {
  const { opts, log, bus, store, journal } = scope;
  const tag = `salt/job/${jid}/ret/${id}`;
  const requisites = load.pop('requisites');
  const event = encodeBody({ tag, data: load });
  if (jid !== 'nocache' && truthy(opts.get('job_cache'))) {
    const result = dict({ ...Object.fromEntries(STORED_KEYS.map((key) => [key, load.get(key)])), requisites });
    const record = { jid, minion: id, result, receivedAt: Date.now() };
    // The minion sends again when it misses our answer. That copy is not announced, so the event is logged with the first.
    if (!(await store.addReturn(record, journal.claim(tag, event)))) return false;
  }
  log.info(`Got return from ${id} for job ${jid}`);
  bus.broadcast(event);
  announceFailedStates(bus, jid, id, load);
  return true;
}

function announceFailedStates(bus: EventBus, jid: string, id: string, load: Dict): void {
  for (const { fun, retcode, states } of failedRuns(load)) {
    for (const [key, state] of states) {
      const [, module, name] = /^(\w+)_\|-.*_\|-(\w+)$/s.exec(str(key)) ?? [];
      if (!module || !(state instanceof Dict) || state.get('result') !== false) continue;
      const data = state.copy().set('retcode', retcode);
      // Reactors take `id` for the sender.
      if (data.has('id')) data.set('id', id);
      bus.fire(`${module}.${name}`, data);
      const more = { jid, id, success: false, return: `Error: ${module}.${name}`, fun, user: load.get('user') };
      bus.fire(`salt/job/${jid}/sub/${id}/error/${fun}`, data.update(dict(more)));
    }
  }
}

const STORED_KEYS = ['return', 'retcode', 'success', 'out', 'interrupted'];
const JOB_KEYS = ['fun', 'arg', 'tgt', 'tgt_type', 'user', 'metadata', 'original_jid'];

/** Salt announces each failed state of these two functions only. */
const ANNOUNCED_FUNCTIONS = ['state.highstate', 'state.sls'];

function failedRuns(load: Dict): { fun: string; retcode: Value; states: Dict }[] {
  const several = listAt(load, 'fun');
  return (several?.map(str) ?? [textAt(load, 'fun') ?? '']).flatMap((fun, index) => {
    const part = (key: string): Value | undefined =>
      several ? (dictAt(load, key)?.get(fun) ?? listAt(load, key)?.[index]) : load.get(key);
    const [retcode = 0, states] = [part('retcode'), part('return')];
    return ANNOUNCED_FUNCTIONS.includes(fun) && truthy(retcode) && states instanceof Dict
      ? [{ fun, retcode, states }]
      : [];
  });
}
