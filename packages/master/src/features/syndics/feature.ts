import { isJid } from '@brine/host';
import { Dict, dict, dictAt, listAt, textAt, textsAt, truthy, type Value } from '@brine/values';
import type { MasterCore } from '../../core.ts';
import { announceReturn } from '../../jobs/returns.ts';
import { isProbeJid } from '../../presence/prober.ts';
import type { Sender } from '../../requests/minion-commands.ts';
import { isWellFormedTag, MinionEvents, mayFire, ownerOfTag } from '../../requests/minion-events.ts';
import { Authority, SYNDIC_KEY } from './authority.ts';

const JOB_TAG = /^(?:syndic\/[^/]+\/)*salt\/job\/([^/]+)\/(\w+)/;
const LOAD_KEYS = ['fun', 'arg', 'tgt', 'tgt_type', 'user', 'metadata'];
const RETURN_KEYS = ['return', 'retcode', 'success', 'out', 'fun_args', 'interrupted', 'user', 'metadata', 'schedule'];

/** `order_masters`: takes the returns and events that syndics pass up from the minions below them. */
export function serveSyndics(core: MasterCore): void {
  const { opts, log, minionCommands, journal } = core;
  if (!truthy(opts.get('order_masters'))) return;
  if (!truthy(opts.get('syndic_ids'))) {
    log.warning('Any accepted key may speak for minions that have no key here. Name the syndics in syndic_ids.');
  }
  const [syndics, ordinary] = [new Syndics(core), minionCommands.get('_minion_event')];
  const events = new MinionEvents(core, (id, event) => syndics.takeEvent(id, event));
  minionCommands.set('_syndic_return', {
    anonymous: false,
    run: (load, sender) => sender.once(() => syndics.takeReturns(sender, load)),
  });
  minionCommands.set('_minion_event', {
    anonymous: false,
    run(load, sender) {
      const { id } = sender;
      const isStart = load.get('tag') === `salt/syndic/${id}/start` && !listAt(load, 'events');
      const isRelay = load.get('pretag') === `syndic/${id}` && listAt(load, 'events');
      if (!syndics.authority.isSyndic(id) || !(isStart || isRelay)) return ordinary?.run(load, sender) ?? null;
      return sender.once(async () => {
        if (isStart) core.bus.fire(`salt/syndic/${id}/start`, load);
        else await events.relay(sender, load, () => journal.stored());
        await Promise.all([journal.stored(), syndics.joining]);
        return null;
      });
    },
  });
}

class Syndics {
  readonly authority: Authority;
  /** Changes to jobs' lists of minions, one after another. */
  joining = Promise.resolve();
  private readonly core: MasterCore;

  constructor(core: MasterCore) {
    this.core = core;
    this.authority = new Authority(core);
  }

  /** False tells a syndic to keep them. One that is refused for what it says is dropped, and counted. */
  async takeReturns({ id }: Sender, load: Dict): Promise<Value> {
    if (!this.authority.isSyndic(id)) return this.refuse(id, 'it is not in syndic_ids');
    const groups = (listAt(load, 'load') ?? [load]).filter((group) => group instanceof Dict);
    const jobs = new Map<string, Promise<Dict | undefined>>();
    await Promise.all(
      groups.map(async (group) => {
        const [jid, returns] = [group.get('jid'), dictAt(group, 'return')];
        if (!isJid(jid) || !returns) return this.refuse(id, 'it is malformed');
        if (isProbeJid(jid)) return this.core.activity.emit('probeAnswer', id, dict({ jid }));
        const told = dict({ fun: group.get('fun'), arg: [] }).update(dictAt(group, 'load') ?? []);
        jobs.set(jid, jobs.get(jid) ?? this.jobOf(id, jid, told));
        return this.takeGroup(id, jid, group, returns, (await jobs.get(jid)) ?? new Dict());
      }),
    );
    await this.core.journal.stored();
    return null;
  }

  /** Each event is fired under the syndic's own tags; and as it is, if the minion that it names could have fired it. */
  takeEvent(syndic: string, event: Value): [string, Dict][] {
    const [tag = '', data] = event instanceof Dict ? [textAt(event, 'tag'), dictAt(event, 'data')] : [];
    if (!data || !isWellFormedTag(tag)) {
      this.refuse(syndic, 'it is malformed');
      return [];
    }
    const [, jid, kind] = JOB_TAG.exec(tag) ?? [];
    if (isProbeJid(jid)) {
      // Salt's syndic passes even the master's own pings on. Any word of one shows that its connection lives.
      this.core.activity.emit('probeAnswer', syndic, dict({ jid }));
      return [];
    }
    if (isJid(jid) && kind === 'new') {
      this.joining = this.joining
        .then(() => this.join(syndic, jid, data))
        .catch((error) => this.core.log.error(`Cannot note the minions of job ${jid}: ${error.message}`));
    }
    const speaker = data.get('id') ?? ownerOfTag(tag) ?? syndic;
    const isOwn = this.authority.speaksFor(syndic, speaker) && mayFire(speaker, tag);
    return [[`syndic/${syndic}/${tag}`, data], ...(isOwn ? [[tag, data] as [string, Dict]] : [])];
  }

  private async takeGroup(syndic: string, jid: string, group: Dict, returns: Dict, job: Dict): Promise<void> {
    const reaches = await this.authority.reachOf(jid, job);
    const taken = [...returns].map(([id, item]) => {
      if (!(item instanceof Dict) || !item.has('return')) return this.refuse(syndic, 'it is malformed');
      if (!this.authority.speaksFor(syndic, id)) return this.refuse(syndic, 'it is for a minion that has a key here');
      if (!reaches(id)) return this.refuse(syndic, `job ${jid} was not for ${id}`);
      const result = dict(Object.fromEntries(RETURN_KEYS.map((key) => [key, item.get(key)])));
      const shared = { fun: group.get('fun'), master_id: group.get('master_id'), out: textAt(group, 'out') };
      return announceReturn(this.core, jid, id, dict({ jid, id, ...shared, [SYNDIC_KEY]: syndic }).update(result));
    });
    await Promise.all(taken);
  }

  /** A job that was published below is stored under its own jid, so that it can be looked up here. */
  private async jobOf(syndic: string, jid: string, told: Dict): Promise<Dict | undefined> {
    const { store } = this.core;
    const known = await store.job(jid);
    if (known) return known.load;
    const load = dict({ jid, ...Object.fromEntries(LOAD_KEYS.map((key) => [key, told.get(key)])) });
    const isNew = await store.addJob({ jid, load: load.set(SYNDIC_KEY, syndic), minions: [] });
    return isNew ? load : (await store.job(jid))?.load;
  }

  private async join(syndic: string, jid: string, announced: Dict): Promise<void> {
    const reaches = await this.authority.reachOf(jid, (await this.jobOf(syndic, jid, announced)) ?? new Dict());
    const minions = textsAt(announced, 'minions').filter((id) => this.authority.speaksFor(syndic, id) && reaches(id));
    const { ledger } = this.core.publisher;
    const known = (await ledger.terms(jid))?.minions;
    if (minions.some((id) => !known?.has(id))) await ledger.join(jid, minions);
  }

  private refuse(syndic: string, reason: string): false {
    const { counters, log } = this.core;
    if (counters.add('syndic_messages_refused')) log.warning(`Refused what ${syndic} passed up: ${reason}`);
    return false;
  }
}
