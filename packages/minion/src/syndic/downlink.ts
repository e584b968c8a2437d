import { setTimeout as delay } from 'node:timers/promises';
import { type MasterLink as LocalLink, socketLink, unlessRefused } from '@brine/client';
import { errorMessage, isJid } from '@brine/host';
import type { Store } from '@brine/store';
import { NoRootKeyError, UnreachableError } from '@brine/transport';
import { Dict, dict, numberAt, repr, str, textAt, textsAt, truthy } from '@brine/values';
import type { MasterLink } from '../link/master-link.ts';
import type { Masters } from '../link/masters.ts';
import { ORIGIN } from '../link/origin.ts';
import type { SyndicScope } from './scope.ts';

/** Jobs that wait for the master below. One more is dropped. */
const MAX_WAITING = 10_000;
const REMEMBERED = 1000;
const RETRY_MS = 500;

/** What a master takes from a client's `kwargs` into its own publication; and the rules that bind the job's user. */
const OPTIONS = `delimiter master_id metadata ret_config ret_kwargs module_executors executor_opts start_event
  deliver_within brine_progress auth_list`.split(/\s+/);

/** Publishes the upper masters' jobs on the master below, in order and under the same jids. */
export class Downlink {
  private readonly scope: SyndicScope;
  private readonly spool: Store;
  private readonly masters: Masters;
  private readonly local: LocalLink;
  /** Each member of a cluster sends the same job. The batches of a job share its jid, but not its target. */
  private readonly seen = new Set<string>();
  private last = Promise.resolve();
  private waiting = 0;

  constructor(scope: SyndicScope, spool: Store, masters: Masters) {
    this.scope = scope;
    this.spool = spool;
    this.masters = masters;
    this.local = socketLink(scope.below, textAt(scope.below, 'user'));
  }

  /** True if the job is passed on. */
  accept(publication: Dict, link: MasterLink): boolean {
    const { opts, log, counters, below } = this.scope;
    const jid = publication.get('jid');
    if (publication.has('brine_probe')) return this.answerProbe(publication, link);
    const isOwnEcho = truthy(opts.get('master_id')) && publication.get('master_id') === opts.get('master_id');
    if (!isJid(jid) || isOwnEcho || !this.isNew(`${jid} ${repr(publication.get('tgt') ?? null)}`)) return false;
    if (this.waiting >= MAX_WAITING) {
      if (counters.add('jobs_dropped')) log.error(`Dropped job ${jid}: ${MAX_WAITING} wait for the master below`);
      return false;
    }
    const giveUpAt = performance.now() + (numberAt(below, 'publish_timeout') ?? 30) * 1000;
    this.waiting++;
    this.last = this.last
      .then(() => this.passOn(jid, publication, link, giveUpAt))
      .catch((error) => log.error(`Cannot pass job ${jid} on: ${errorMessage(error)}`))
      .finally(() => this.waiting--);
    return true;
  }

  close(): void {
    this.local.close();
  }

  stopped(): Promise<void> {
    return this.last;
  }

  private isNew(key: string): boolean {
    if (this.seen.has(key)) return false;
    const [oldest = ''] = this.seen;
    if (this.seen.size >= REMEMBERED) this.seen.delete(oldest);
    this.seen.add(key);
    return true;
  }

  /** A Brine master's own ping asks whether this connection lives, which is no question for the minions below. */
  private answerProbe(probe: Dict, link: MasterLink): false {
    const { opts, log } = this.scope;
    if (textsAt(probe, 'tgt').some((id) => id === '*' || id === opts.get('id'))) {
      const answer = dict({ jid: probe.get('jid'), fun: 'test.ping', return: true, retcode: 0, success: true });
      link.request('_return', answer, { tries: 1 }).catch((error) => log.debug(errorMessage(error)));
    }
    return false;
  }

  private async passOn(jid: string, publication: Dict, link: MasterLink, giveUpAt: number): Promise<void> {
    const { log, signal } = this.scope;
    // Noted first, so that no return can come before it is known whose it is.
    await this.spool
      .addJob({ jid, load: dict({ [ORIGIN]: this.masters.areSeveral ? link.origin : '' }), minions: [] })
      .catch((error) => log.error(`Cannot note which master sent job ${jid}: ${errorMessage(error)}`));
    const part = (key: string) => publication.get(key);
    const kwargs = new Dict([...publication].filter(([key, value]) => OPTIONS.includes(str(key)) && truthy(value)));
    const call = { fun: part('fun'), arg: part('arg') ?? [], ret: part('ret') ?? '' };
    const load = dict({ cmd: 'publish', jid, tgt: part('tgt'), tgt_type: part('tgt_type') ?? 'glob', ...call, kwargs });
    for (;;) {
      try {
        return void unlessRefused(await this.local.request(load));
      } catch (error) {
        const isAway = error instanceof UnreachableError || error instanceof NoRootKeyError;
        if (!isAway || signal.aborted || performance.now() > giveUpAt) throw error;
        await delay(RETRY_MS);
      }
    }
  }
}
