import { compareText, Dict, dict, textAt } from '@brine/values';
import type { MasterCore } from '../core.ts';
import { callsOf } from '../health/state-runs.ts';
import {
  bearsOnDrift,
  DRIFT_DOCUMENTS,
  DRIFT_STATUSES,
  type DriftRecord,
  type DriftStatus,
  recordAfter,
  statusNow,
} from './records.ts';
import { type DriftSettings, isDue } from './settings.ts';

/** What the other masters of a cluster have written is seen after this long. */
const FRESH_MS = 10_000;

/** Keeps track of which minions differ from their highstate. */
export class DriftWatch {
  private readonly core: MasterCore;
  private readonly settings: DriftSettings | undefined;
  private cached: { readonly at: number; readonly records: Promise<Map<string, DriftRecord>> } | undefined;

  constructor(core: MasterCore, settings: DriftSettings | undefined) {
    this.core = core;
    this.settings = settings;
  }

  async noteReturn(id: string, load: Dict): Promise<void> {
    const { documents } = this.core.store;
    for (const call of callsOf(load).filter(bearsOnDrift)) {
      const record = recordAfter(
        call,
        textAt(load, 'jid') ?? '',
        await documents.get<DriftRecord>(DRIFT_DOCUMENTS, id),
      );
      if (!record) continue;
      await documents.put(DRIFT_DOCUMENTS, id, record);
      (await this.cached?.records)?.set(id, record);
    }
  }

  /** Asks the minions whose turn came in this stretch of time. In a cluster, each master asks its own. */
  async checkDue(settings: DriftSettings, from: number, until: number): Promise<void> {
    const { publisher, records, roster } = this.core;
    // Salt's minions cannot.
    const mayPlan = (id: string): boolean => records.facts(id)?.grains?.has('brineversion') ?? true;
    const { minions } = publisher.audience(dict({ tgt: settings.target, tgt_type: 'compound' }));
    const tgt = minions.filter((id) => isDue(id, settings, from, until) && roster.isHere(id) && mayPlan(id));
    const job = { fun: 'state.plan', arg: [{ __kwarg__: true, save: false }], jid: '', ret: '', user: 'drift' };
    if (tgt.length > 0) await publisher.publish(dict({ ...job, tgt, tgt_type: 'list' }));
  }

  async forgetDeleted(): Promise<void> {
    const { keyring, store } = this.core;
    const records = await this.records();
    for (const id of [...records.keys()].filter((each) => !keyring.accepted.get(each))) {
      records.delete(id);
      await store.documents.remove(DRIFT_DOCUMENTS, id);
    }
  }

  /** The worst and oldest first. `wanted` chooses which minions are listed; all are counted. */
  async report(wanted: readonly string[]): Promise<Dict> {
    const records = await this.records();
    const statusOf = (id: string): DriftStatus => statusNow(records.get(id), this.settings?.interval);
    const ids = this.core.keyring.accepted.ids();
    const rank = (id: string): number => DRIFT_STATUSES.indexOf(statusOf(id));
    const since = (id: string): number => records.get(id)?.since ?? 0;
    const describe = (id: string): Dict => {
      const { driftedSince: _, plan: __, ...record } = records.get(id) ?? { driftedSince: null, plan: null };
      return dict({ ...record, status: statusOf(id) });
    };
    const listed = ids
      .filter((id) => wanted.includes(statusOf(id)))
      .sort((a, b) => rank(a) - rank(b) || since(a) - since(b) || compareText(a, b));
    return dict({
      interval: this.settings?.interval ?? null,
      counts: new Dict(DRIFT_STATUSES.map((status) => [status, ids.filter((id) => statusOf(id) === status).length])),
      minions: new Dict(listed.map((id) => [id, describe(id)])),
    });
  }

  private records(): Promise<Map<string, DriftRecord>> {
    const at = performance.now();
    if (!this.cached || at - this.cached.at > FRESH_MS) {
      this.cached = { at, records: this.core.store.documents.all<DriftRecord>(DRIFT_DOCUMENTS) };
    }
    return this.cached.records;
  }
}
