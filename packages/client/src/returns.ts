import type { EventSubscription } from '@brine/events';
import { type Dict, textsAt } from '@brine/values';
import { type Publication, type Returned, readReturn } from './job.ts';
import type { MasterLink } from './link.ts';

export type ReturnListener = (returned: Returned) => void;

/** Hears of the restarts that can hide a job's progress. */
export interface RestartWatcher {
  onMasterBack(): void;
  onMinionStart(id: string): void;
}

const RETURN_TAG = /^salt\/job\/([^/]+)\/ret\//;
const START_TAG = /^salt\/minion\/([^/]+)\/start$/;
/** When a cluster's master comes or goes, minions move, and a return may be stored without its event. */
const MEMBER_TAG = /^brine\/cluster\/(?:up|down)$/;
const SYNDIC_TAG = /^syndic\/.+\/salt\/job\/([^/]+)\/new$/;
const RESUBSCRIBE_MS = 100;
export const MAX_EARLY_RETURNS = 20_000;

/** Shares one subscription to the event bus among jobs, and renews it when the master restarts. */
export class ReturnRouter {
  /** Early returns given up to stay within `MAX_EARLY_RETURNS`. The oldest go first. */
  dropped = 0;
  /** False from the end of one subscription until the next has begun. */
  isListening = true;
  readonly watchers = new Set<RestartWatcher>();
  private readonly link: MasterLink;
  private readonly listeners = new Map<string, Set<ReturnListener>>();
  /** A quick minion's return can overtake the reply that tells us the jid, so all are kept while a reply is due. */
  private early: Returned[] = [];
  /** By jid, the minions that lower masters say they have sent the job to, in the order that this became known. */
  readonly announced = new Map<string, string[]>();
  private repliesDue = 0;
  private subscription: Promise<EventSubscription> | undefined;
  private retry: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(link: MasterLink) {
    this.link = link;
  }

  /** Subscribes, calls `publish`, and gives `listener` each return of that job until it is passed to `forget`. */
  async follow(
    publish: () => Promise<Publication | undefined>,
    listener: ReturnListener,
  ): Promise<Publication | undefined> {
    await this.subscribe();
    this.repliesDue++;
    try {
      const publication = await publish();
      if (!publication) return undefined;
      const { jid } = publication;
      this.listeners.set(jid, (this.listeners.get(jid) ?? new Set<ReturnListener>()).add(listener));
      for (const returned of this.early) if (returned.jid === jid) listener(returned);
      return publication;
    } finally {
      if (--this.repliesDue === 0) this.forgetStrangers();
    }
  }

  forget(jid: string, listener: ReturnListener): void {
    const listeners = this.listeners.get(jid);
    listeners?.delete(listener);
    if (listeners?.size !== 0) return;
    this.listeners.delete(jid);
    this.announced.delete(jid);
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.retry);
    this.subscription?.then(
      (subscription) => subscription.close(),
      () => undefined,
    );
  }

  private forgetStrangers(): void {
    this.early = [];
    for (const jid of this.announced.keys()) if (!this.listeners.has(jid)) this.announced.delete(jid);
  }

  private subscribe(): Promise<EventSubscription> {
    if (!this.subscription) {
      this.subscription = this.link.subscribe(
        (tag, data) => this.route(tag, data),
        (tag) => this.wants(tag),
      );
      const renew = (): void => this.renewLater();
      this.subscription.then((subscription) => this.listenTo(subscription)).then(renew, renew);
    }
    return this.subscription;
  }

  /** The returns that reached the master while nobody here was listening. A Salt master tells of none. */
  async missedReturns(jid: string, minions: readonly string[]): Promise<Returned[]> {
    const [found, wanted]: [Returned[], Set<string>] = [[], new Set(minions)];
    while (wanted.size > 0) {
      const events = await this.link.storedReturns?.(jid, [...wanted]).catch(() => undefined);
      const returns = Array.isArray(events) ? events.flatMap((event) => readReturn(jid, event as Dict) ?? []) : [];
      const news = returns.filter(({ id }) => wanted.delete(id));
      if (news.length === 0) break;
      found.push(...news);
    }
    return found;
  }

  private listenTo(subscription: EventSubscription): Promise<unknown> {
    if (!this.isListening) for (const watcher of this.watchers) watcher.onMasterBack();
    this.isListening = true;
    return subscription.closed;
  }

  private renewLater(): void {
    this.isListening = false;
    this.subscription = undefined;
    clearTimeout(this.retry);
    if (!this.closed && this.listeners.size > 0) this.retry = setTimeout(() => this.subscribe(), RESUBSCRIBE_MS);
  }

  private wants(tag: string): boolean {
    const jid = (RETURN_TAG.exec(tag) ?? SYNDIC_TAG.exec(tag))?.[1];
    if (jid === undefined) return this.watchers.size > 0 && (START_TAG.test(tag) || MEMBER_TAG.test(tag));
    return this.repliesDue > 0 || this.listeners.has(jid);
  }

  private route(tag: string, data: Dict): void {
    const jid = RETURN_TAG.exec(tag)?.[1];
    const lower = jid === undefined && SYNDIC_TAG.exec(tag)?.[1];
    if (lower) this.announced.set(lower, [...(this.announced.get(lower) ?? []), ...textsAt(data, 'minions')]);
    const started = jid === undefined && START_TAG.exec(tag)?.[1];
    if (started) for (const watcher of this.watchers) watcher.onMinionStart(started);
    if (jid === undefined && MEMBER_TAG.test(tag)) for (const watcher of this.watchers) watcher.onMasterBack();
    const returned = jid === undefined ? undefined : readReturn(jid, data);
    if (!returned) return;
    for (const listener of this.listeners.get(returned.jid) ?? []) listener(returned);
    if (this.repliesDue === 0) return;
    if (this.early.length === MAX_EARLY_RETURNS) this.dropped += this.early.splice(0, MAX_EARLY_RETURNS / 2).length;
    this.early.push(returned);
  }
}
