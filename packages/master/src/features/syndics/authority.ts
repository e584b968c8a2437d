import { isValidMinionId } from '@brine/store';
import { compileGlob, Dict, textsAt, type Value } from '@brine/values';
import type { MasterCore } from '../../core.ts';
import { targetOf } from '../../jobs/targeting.ts';

/** Marks the load of a job that a lower master published, with the syndic that first told of it. */
export const SYNDIC_KEY = 'syndic';

/** Whose word is taken for what. Salt's protocol has no proof from the minion itself, so this is all there is. */
export class Authority {
  private readonly core: Pick<MasterCore, 'opts' | 'keyring' | 'publisher'>;
  private readonly named: ((id: string) => boolean)[];

  constructor(core: Authority['core']) {
    this.core = core;
    this.named = textsAt(core.opts, 'syndic_ids').map(compileGlob);
  }

  isSyndic(id: string): boolean {
    return this.named.length === 0 || this.named.some((matches) => matches(id));
  }

  /** A minion with its own key here speaks for itself, unless the operator has named the syndic. */
  speaksFor(syndic: string, id: Value | undefined): id is string {
    if (!isValidMinionId(id)) return false;
    return id === syndic || this.named.length > 0 || !this.core.keyring.accepted.get(id);
  }

  /** Tells whether a job can have been meant for an id. This master has no grains or pillar of the minions below. */
  async reachOf(jid: string, job: Dict): Promise<(id: string) => boolean> {
    // Only the first batch's target is stored. The later ones have joined the job's minions.
    const [matches, terms] = [this.matcherOf(job), await this.core.publisher.ledger.terms(jid)];
    return (id) => terms?.minions.has(id) || matches(id);
  }

  private matcherOf(job: Dict): (id: string) => boolean {
    if (job.has(SYNDIC_KEY)) return () => true;
    try {
      const [target, empty] = [targetOf(this.core.opts, job), new Dict()];
      return (id) => target.needsData || target.matches({ id, grains: empty, pillar: empty });
    } catch {
      // A job without a target is a runner's.
      return () => false;
    }
  }
}
