import { setTimeout as delay } from 'node:timers/promises';
import { type Counters, errorMessage, type Logger, UserError } from '@brine/host';
import { BROADCAST_TOPIC, minionTopic, type Subscription, subscribe, UnreachableError } from '@brine/transport';
import { type Dict, numberAt, textAt, truthy } from '@brine/values';
import { Backoff } from './link/backoff.ts';
import { BadAnswerError, NotAdmittedError, RejectedError } from './link/errors.ts';
import type { MasterLink } from './link/master-link.ts';
import { PublicationReader } from './link/publications.ts';

export interface PresenceOptions {
  readonly opts: Dict;
  readonly log: Logger;
  readonly counters: Counters;
  readonly link: MasterLink;
  readonly signal: AbortSignal;
  /** Runs when the minion is first let in, and again if it had to wait for its key anew. Publications wait for it. */
  onAdmitted(): Promise<void>;
  /** True if it must never be acted on again, even after a restart. */
  onPublication(load: Dict): boolean;
  /** Publications may have been missed, and arrive again from now on. */
  onGap(): void;
}

/** Publications that may wait, while the minion signs in again. One more is dropped. */
const MAX_WAITING = 10_000;
/** A master that restarts, or whose host reboots, is back within this. A refused connection costs it nothing. */
const RESTART_MS = 120_000;

/** Keeps the minion signed in and subscribed, through every outage. */
export class Presence {
  private readonly options: PresenceOptions;
  private readonly reader: PublicationReader;
  private readonly backoff: Backoff;
  private everConnected = false;
  private admitted = false;
  private failures = 0;
  private acceptanceWaits = 0;
  private lastComplaint = '';
  private waiting = 0;

  constructor(options: PresenceOptions) {
    this.options = options;
    this.reader = new PublicationReader(options.opts, options.log, options.counters, options.link);
    this.backoff = new Backoff(options.opts, RESTART_MS);
  }

  /** Resolves when told to stop. Rejects only for what no amount of waiting will mend. */
  async run(): Promise<void> {
    const { signal, log } = this.options;
    while (!signal.aborted) {
      const fault = await this.stayConnected().catch((error: Error) => error);
      if (signal.aborted) return;
      const pauseMs = this.pauseAfter(fault);
      // An outage is reported once, however long it lasts.
      log.log(fault.message === this.lastComplaint ? 'debug' : 'error', fault.message);
      this.lastComplaint = fault.message;
      await delay(pauseMs, undefined, { signal }).catch(() => undefined);
    }
  }

  /** Gives the reason why the connection ended. */
  private async stayConnected(): Promise<Error> {
    const { opts, link, log, signal } = this.options;
    const credentials = await link.signIn();
    const topics = truthy(opts.get('zmq_filtering')) ? [BROADCAST_TOPIC, minionTopic(textAt(opts, 'id') ?? '')] : [''];
    let failure: Error | undefined;
    let queue = Promise.resolve();
    const inTurn = (step: () => Promise<void>): void => {
      queue = queue
        .then(() => (failure || signal.aborted ? undefined : step()))
        .catch((error: Error) => {
          failure = error;
          subscription.close();
        });
    };
    const onPayload = (payload: Buffer): void => {
      if (this.hasRoom()) {
        inTurn(() => this.receive(payload));
        queue = queue.then(() => void this.waiting--);
      }
    };
    const place = { ...link.endpoint, port: credentials.publishPort };
    const subscription: Subscription = await subscribe(place, topics, onPayload, link.identity(credentials));
    const close = (): void => subscription.close();
    signal.addEventListener('abort', close);
    if (signal.aborted) close();
    inTurn(async () => {
      if (!this.admitted) await this.options.onAdmitted();
      log.log(this.lastComplaint ? 'warning' : 'info', 'Connected to the master, and ready for jobs');
      [this.admitted, this.everConnected, this.lastComplaint, this.acceptanceWaits] = [true, true, '', 0];
      this.backoff.reset();
      this.options.onGap();
    });
    const ended = await subscription.ended;
    signal.removeEventListener('abort', close);
    await queue;
    return failure ?? ended;
  }

  private hasRoom(): boolean {
    const { counters, log } = this.options;
    if (this.waiting < MAX_WAITING) return ++this.waiting > 0;
    if (counters.add('publications_dropped')) log.error(`Dropped a publication: ${MAX_WAITING} are waiting`);
    return false;
  }

  private async receive(payload: Buffer): Promise<void> {
    const load = await this.reader.open(payload);
    try {
      if (!load) this.options.onGap();
      else if (this.options.onPublication(load)) this.reader.mark.save();
    } catch (error) {
      this.options.log.error(`Cannot act on a publication: ${errorMessage(error)}`);
    }
  }

  /** Throws the fault if it is final. */
  private pauseAfter(fault: Error): number {
    const { opts } = this.options;
    if (fault instanceof RejectedError && !truthy(opts.get('rejected_retry'))) throw fault;
    if (fault instanceof NotAdmittedError || fault instanceof RejectedError) {
      this.admitted = false;
      const first = numberAt(opts, 'acceptance_wait_time') ?? 10;
      const longest = Math.max(first, numberAt(opts, 'acceptance_wait_time_max') ?? 0);
      return Math.max(0.1, Math.min(longest, first * 2 ** this.acceptanceWaits++)) * 1000;
    }
    // Once it has worked, nothing that an impostor says can stop the minion.
    if (this.everConnected) return this.backoff.nextMs();
    const passing = fault instanceof UnreachableError || fault instanceof BadAnswerError;
    const tries = numberAt(opts, 'master_tries') ?? -1;
    if ((!passing && fault instanceof UserError) || (tries > 0 && ++this.failures >= tries)) throw fault;
    return this.backoff.nextMs();
  }
}
