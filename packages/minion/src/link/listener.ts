import { type Counters, errorMessage, type Logger } from '@brine/host';
import { BROADCAST_TOPIC, minionTopic, type Subscription, SYNDIC_TOPIC, subscribe } from '@brine/transport';
import { type Dict, textAt, truthy } from '@brine/values';
import type { MasterLink } from './master-link.ts';
import { PublicationReader } from './publications.ts';

export interface ListenerOptions {
  readonly opts: Dict;
  readonly log: Logger;
  readonly counters: Counters;
  readonly signal: AbortSignal;
  /** True if it must never be acted on again, even after a restart. */
  onPublication(load: Dict, link: MasterLink): boolean;
  /** Publications may have been missed, and arrive again from now on. */
  onGap(link: MasterLink): void;
}

/** One stretch of listening to a master. */
export interface Hearing {
  readonly link: MasterLink;
  /** Gives the reason why it ended, once every publication that came has been acted on. */
  readonly ended: Promise<Error>;
  close(): void;
}

/** Publications that may wait, while the minion signs in again. One more is dropped. */
const MAX_WAITING = 10_000;

/** Takes one master's publications, in order. */
export class Listener {
  readonly link: MasterLink;
  private readonly options: ListenerOptions;
  private readonly reader: PublicationReader;
  private waiting = 0;
  /** Two, for a moment, if a failback and a failover meet. */
  private hearings = 0;

  constructor(options: ListenerOptions, link: MasterLink) {
    this.options = options;
    this.link = link;
    this.reader = new PublicationReader(options.opts, options.log, options.counters, link);
  }

  /** Signs in and subscribes. Publications wait for `begin`, whose failure ends the hearing. */
  async open(begin: () => Promise<void>): Promise<Hearing> {
    const { link, options } = this;
    const { opts, signal } = options;
    const credentials = await link.signIn();
    const own = opts.get('__role') === 'syndic' ? SYNDIC_TOPIC : minionTopic(textAt(opts, 'id') ?? '');
    const topics = truthy(opts.get('zmq_filtering')) ? [BROADCAST_TOPIC, own] : [''];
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
      if (!this.hasRoom()) return;
      inTurn(() => this.receive(payload));
      queue = queue.then(() => void this.waiting--);
    };
    const place = { ...link.endpoint, port: credentials.publishPort };
    const subscription: Subscription = await subscribe(place, topics, onPayload, link.identity(credentials));
    this.hearings++;
    inTurn(begin);
    const close = (): void => subscription.close();
    signal.addEventListener('abort', close);
    if (signal.aborted) close();
    const ended = subscription.ended.then(async (reason) => {
      signal.removeEventListener('abort', close);
      if (--this.hearings === 0) link.markDown();
      await queue;
      // `begin` may have run only now.
      if (this.hearings === 0) link.isUp = false;
      return failure ?? reason;
    });
    return { link, ended, close };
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
      if (!load) this.options.onGap(this.link);
      else if (this.options.onPublication(load, this.link)) this.reader.mark.save();
    } catch (error) {
      this.options.log.error(`Cannot act on a publication: ${errorMessage(error)}`);
    }
  }
}
