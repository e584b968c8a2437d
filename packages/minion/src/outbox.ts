import { setTimeout as delay } from 'node:timers/promises';
import { generateNonce } from '@brine/crypto';
import { type Counters, errorMessage, type Logger } from '@brine/host';
import { MAX_MESSAGE_BYTES } from '@brine/transport';
import { type Dict, dict, pack, str } from '@brine/values';
import { Backoff } from './link/backoff.ts';
import type { MasterLink } from './link/master-link.ts';

/** Room for the envelope around a return. */
const MAX_RETURN_BYTES = MAX_MESSAGE_BYTES - 64 * 1024;

/** Delivers returns, and keeps trying for as long as the minion runs. */
export class Outbox {
  private readonly opts: Dict;
  private readonly log: Logger;
  private readonly counters: Counters;
  private readonly link: MasterLink;

  constructor(opts: Dict, log: Logger, counters: Counters, link: MasterLink) {
    this.opts = opts;
    this.log = log;
    this.counters = counters;
    this.link = link;
  }

  /** Resolves once the master has the return, or when `signal` gives up on it. */
  async deliver(result: Dict, signal: AbortSignal): Promise<void> {
    const [load, nonce, backoff] = [sendable(result), generateNonce(), new Backoff(this.opts)];
    const jid = str(result.get('jid') ?? null);
    while (!signal.aborted) {
      try {
        const answer = await this.link.request('_return', load, { nonce, tries: 1 });
        if (answer === false) this.log.error(`The master refused the return of job ${jid}. See its log.`);
        return;
      } catch (error) {
        if (this.counters.add('returns_delayed')) {
          this.log.warning(`Cannot return job ${jid} yet, and will keep trying: ${errorMessage(error)}`);
        }
        await delay(backoff.nextMs(), undefined, { signal }).catch(() => undefined);
      }
    }
    this.log.error(`The return of job ${jid} never reached the master`);
  }
}

/** A result that can never be sent is replaced by the reason, so that the job still ends. */
export function sendable(result: Dict): Dict {
  let fault: string;
  try {
    const size = pack(result).length;
    if (size <= MAX_RETURN_BYTES) return result;
    fault = `it is ${size} bytes long, and the limit is ${MAX_RETURN_BYTES}`;
  } catch (error) {
    fault = errorMessage(error);
  }
  return result.copy().update(failure(`The job ran, but its result cannot be sent: ${fault}`));
}

export function failure(reason: string): Dict {
  return dict({ success: false, return: `ERROR: ${reason}`, out: 'nested', retcode: 1 });
}
