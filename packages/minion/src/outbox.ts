import { setTimeout as delay } from 'node:timers/promises';
import { generateNonce } from '@brine/crypto';
import { type Counters, errorMessage, type Logger } from '@brine/host';
import { MAX_MESSAGE_BYTES } from '@brine/transport';
import { type Dict, dict, pack } from '@brine/values';
import { Backoff } from './link/backoff.ts';
import type { Channel } from './link/master-link.ts';

/** Room for the envelope around a return. */
const MAX_RETURN_BYTES = MAX_MESSAGE_BYTES - 64 * 1024;

export interface Parcel {
  readonly jid: string;
  read(): Dict;
  /** The first attempt has failed, and the wait may be long: the moment to move the return from memory to disk. */
  shelve(): void;
}

interface Delayed {
  readonly parcel: Parcel;
  readonly nonce: string;
  settle(delivered: boolean): void;
}

/** Delivers returns. Each is tried at once; those that fail are then tried in turn, until the master has them. */
export class Outbox {
  private readonly log: Logger;
  private readonly counters: Counters;
  private readonly link: Channel;
  private readonly backoff: Backoff;
  /** Bounded by the number of open jobs. */
  private readonly backlog: Delayed[] = [];
  private pause = new AbortController();
  private isDraining = false;
  private isClosed = false;

  constructor(opts: Dict, log: Logger, counters: Counters, link: Channel) {
    this.log = log;
    this.counters = counters;
    this.link = link;
    this.backoff = new Backoff(opts);
  }

  /** True once the master has answered; false if the outbox is closed first. */
  async deliver(parcel: Parcel): Promise<boolean> {
    const nonce = generateNonce();
    if (await this.attempt(parcel, nonce)) return true;
    parcel.shelve();
    if (this.isClosed) return false;
    return new Promise((settle) => {
      this.backlog.push({ parcel, nonce, settle });
      if (!this.isDraining) void this.drain();
    });
  }

  /** The master is back. */
  hurry(): void {
    this.pause.abort();
    this.pause = new AbortController();
  }

  close(): void {
    this.isClosed = true;
    this.hurry();
  }

  private async drain(): Promise<void> {
    this.isDraining = true;
    await this.rest();
    for (let next = this.backlog.shift(); next; next = this.backlog.shift()) {
      if (this.isClosed) next.settle(false);
      else if (await this.attempt(next.parcel, next.nonce)) next.settle(true);
      else {
        // To the back, so that one return that cannot be stored holds up no other.
        this.backlog.push(next);
        await this.rest();
      }
    }
    this.backoff.reset();
    this.isDraining = false;
  }

  private async rest(): Promise<void> {
    if (!this.isClosed) await delay(this.backoff.nextMs(), undefined, { signal: this.pause.signal }).catch(() => {});
  }

  private async attempt({ jid, read }: Parcel, nonce: string): Promise<boolean> {
    try {
      const answer = await this.link.request('_return', sendable(read()), { nonce, tries: 1 });
      if (answer === false) this.log.error(`The master refused the return of job ${jid}. See its log.`);
      return true;
    } catch (error) {
      if (this.counters.add('returns_delayed')) {
        this.log.warning(`Cannot return job ${jid} yet, and will keep trying: ${errorMessage(error)}`);
      }
      return false;
    }
  }
}

/** An outbox for each way to a master, so that one that is away holds up no return for another. */
export class Outboxes {
  private readonly create: (channel: Channel) => Outbox;
  private readonly outboxes = new Map<Channel, Outbox>();
  private isClosed = false;

  constructor(opts: Dict, log: Logger, counters: Counters) {
    this.create = (channel) => new Outbox(opts, log, counters, channel);
  }

  for(channel: Channel): Outbox {
    const outbox = this.outboxes.get(channel) ?? this.create(channel);
    this.outboxes.set(channel, outbox);
    if (this.isClosed) outbox.close();
    return outbox;
  }

  hurry(): void {
    for (const outbox of this.outboxes.values()) outbox.hurry();
  }

  close(): void {
    this.isClosed = true;
    for (const outbox of this.outboxes.values()) outbox.close();
  }
}

/** A result that can never be sent is replaced by the reason, so that the job still ends. */
function sendable(result: Dict): Dict {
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
