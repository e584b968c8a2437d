import { UserError } from '@brine/host';
import { dict, fnmatch } from '@brine/values';

/**
 * A master with minions whose timing a test chooses, for use with fake timers. Each minion is
 * `{seconds, retcode, down, diesAt, lacks}`: how long it takes over `job.work`, and how it goes wrong.
 */
export class SimulatedMaster {
  published = [];
  reachable = true;
  private readers = new Set();
  private running = new Set();
  private start = Date.now();
  private minions;

  constructor(minions) {
    this.minions = minions;
  }

  get now() {
    return (Date.now() - this.start) / 1000;
  }

  async subscribe(onEvent, wants) {
    if (!this.reachable) throw new UserError('Cannot reach the master.');
    const reader = { onEvent, wants };
    const closed = new Promise((resolve) => {
      reader.close = () => resolve(this.readers.delete(reader));
    });
    this.readers.add(reader);
    return { closed, close: reader.close };
  }

  async request(load) {
    if (!this.reachable) throw new UserError('Cannot reach the master.');
    const [tgt, fun, arg] = ['tgt', 'fun', 'arg'].map((key) => load.get(key));
    const jid = load.get('jid') || `jid${this.published.length}`;
    this.published.push({ at: this.now, tgt, fun, jid });
    const ids = Object.keys(this.minions);
    const minions = ids.filter((id) => (Array.isArray(tgt) ? tgt.includes(id) : fnmatch(id, tgt)));
    const missing = Array.isArray(tgt) ? tgt.filter((id) => !ids.includes(id)) : [];
    for (const id of minions) this.deliver(id, jid, fun, arg);
    return dict({ load: { jid: minions.length > 0 ? jid : null, minions, missing } });
  }

  close() {}

  stop() {
    this.reachable = false;
    for (const reader of this.readers) reader.close();
  }

  /** Instant answers go out before `request` gives its reply. */
  answer(id, jid, value, retcode = 0) {
    const { down, diesAt = Number.POSITIVE_INFINITY } = this.minions[id] ?? {};
    if (down || this.now >= diesAt) return;
    const tag = `salt/job/${jid}/ret/${id}`;
    for (const reader of this.readers)
      if (reader.wants(tag)) reader.onEvent(tag, dict({ id, jid, return: value, retcode }));
  }

  private deliver(id, jid, fun, arg) {
    const { seconds = 0, retcode = 0, lacks } = this.minions[id];
    if (fun === 'saltutil.find_job') return this.answer(id, jid, this.running.has(`${id} ${arg[0]}`) ? { pid: 1 } : {});
    if (fun === 'sys.list_functions') return this.answer(id, jid, lacks ? [] : arg);
    if (fun !== 'job.work') return this.answer(id, jid, true);
    this.running.add(`${id} ${jid}`);
    setTimeout(() => {
      this.running.delete(`${id} ${jid}`);
      this.answer(id, jid, 'done', retcode);
    }, seconds * 1000);
  }
}
