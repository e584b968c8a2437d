import { setTimeout as delay } from 'node:timers/promises';
import { UserError } from '@brine/host';
import { UnreachableError } from '@brine/transport';
import { numberAt, truthy } from '@brine/values';
import { Backoff } from './link/backoff.ts';
import { BadAnswerError, NotAdmittedError, RejectedError } from './link/errors.ts';
import { type Hearing, Listener, type ListenerOptions } from './link/listener.ts';
import type { MasterLink } from './link/master-link.ts';
import type { Masters } from './link/masters.ts';

export type LinkChange = 'connected' | 'disconnected' | 'failback';

export interface PresenceOptions extends ListenerOptions {
  readonly masters: Masters;
  /**
   * Runs when a master, or a cluster, first lets the minion in; and again after a wait for its key, or a failover.
   * Its publications wait for it.
   */
  onAdmitted(link: MasterLink): Promise<void>;
  onChange?(change: LinkChange, link: MasterLink): void;
}

/** A master that restarts, or whose host reboots, is back within this. A refused connection costs it nothing. */
const RESTART_MS = 120_000;
const DEFAULT_FAILBACK_SECONDS = 60;
const SETTLED_MS = 1000;

/** Keeps the minion signed in and subscribed, through every outage: to each of its masters, or to one at a time. */
export class Presence {
  private readonly seats: Seat[];

  constructor(options: PresenceOptions) {
    const { links, takesTurns } = options.masters;
    const admissions = new Map<string, Promise<void>>();
    const groups = takesTurns ? [links] : links.map((link) => [link]);
    this.seats = groups.map((group) => new Seat(options, group, admissions));
  }

  /** Resolves when told to stop. Rejects only if no amount of waiting will mend it with any master. */
  async run(): Promise<void> {
    await Promise.all(this.seats.map((seat) => seat.run(() => this.seats.every(({ isHopeless }) => isHopeless))));
  }

  /** Acts as if the connection to this master had broken. */
  leave(link: MasterLink): void {
    for (const seat of this.seats) seat.leave(link);
  }

  /** Returns to the first master, if it answers. */
  async failBack(): Promise<void> {
    await Promise.all(this.seats.map((seat) => seat.failBack()));
  }
}

/** One connection, to whichever of its masters answers. */
class Seat {
  isHopeless = false;
  private readonly options: PresenceOptions;
  private readonly preferred: Listener;
  /** The next to try comes first. */
  private readonly listeners: Listener[];
  private readonly admissions: Map<string, Promise<void>>;
  private readonly backoff: Backoff;
  private readonly complaints = new Map<MasterLink, string>();
  private hearing: Hearing | undefined;
  private isFailingBack = false;
  private everConnected = false;
  private failedRounds = 0;
  private acceptanceWaits = 0;

  constructor(options: PresenceOptions, links: readonly MasterLink[], admissions: Map<string, Promise<void>>) {
    this.options = options;
    this.listeners = links.map((link) => new Listener(options, link));
    this.preferred = this.listeners[0] as Listener;
    this.admissions = admissions;
    this.backoff = new Backoff(options.opts, RESTART_MS);
  }

  async run(areAllHopeless: () => boolean): Promise<void> {
    const { signal, opts } = this.options;
    const seconds = numberAt(opts, 'master_failback_interval') || numberAt(opts, 'master_alive_interval');
    if (this.listeners.length > 1 && truthy(opts.get('master_failback'))) {
      const timer = setInterval(() => void this.failBack(), (seconds || DEFAULT_FAILBACK_SECONDS) * 1000).unref();
      signal.addEventListener('abort', () => clearInterval(timer));
    }
    while (!signal.aborted) {
      const faults = await this.tryEach();
      if (signal.aborted) return;
      this.isHopeless = this.areFinal([...faults.values()]);
      const [link, fault] = [...faults].at(-1) as [MasterLink, Error];
      if (areAllHopeless()) throw fault;
      this.complain(link, fault);
      await delay(this.pauseAfter([...faults.values()]), undefined, { signal }).catch(() => undefined);
    }
  }

  leave(link: MasterLink): void {
    if (link.isUp && this.hearing?.link === link) this.hearing.close();
  }

  /** The old connection stands until the new one does, so that no job of a cluster falls between the two. */
  async failBack(): Promise<void> {
    const [old, { link }] = [this.hearing, this.preferred];
    if (!old || old.link === link || this.isFailingBack) return;
    this.isFailingBack = true;
    try {
      const hearing = await this.open(this.preferred, () => this.hearing?.link === link || this.hearing === old);
      if (this.hearing !== old) return hearing.close();
      this.hearing = hearing;
      old.close();
      this.options.onChange?.('failback', link);
    } catch (error) {
      this.complain(link, error as Error);
    } finally {
      this.isFailingBack = false;
    }
  }

  /** Gives what is wrong with each master. One that has worked meanwhile starts the round afresh, and is tried last. */
  private async tryEach(): Promise<Map<MasterLink, Error>> {
    const faults = new Map<MasterLink, Error>();
    while (faults.size < this.listeners.length && !this.options.signal.aborted) {
      const next = this.listeners[0] as Listener;
      const [link, fault] = await this.stayConnected(next, () => faults.clear()).catch(
        (error: Error) => [next.link, error] as const,
      );
      faults.set(link, fault);
      if (fault instanceof NotAdmittedError || fault instanceof RejectedError) this.admissions.delete(link.realm);
      if (faults.size < this.listeners.length) this.complain(link, fault);
      const index = this.listeners.findIndex((listener) => listener.link === link);
      this.listeners.push(...this.listeners.splice(index, 1));
    }
    return faults;
  }

  /** Gives the master that it ended with, and why. */
  private async stayConnected(listener: Listener, onSettled: () => void): Promise<[MasterLink, Error]> {
    const since = performance.now();
    this.hearing = await this.open(listener);
    for (;;) {
      const hearing: Hearing = this.hearing;
      const fault = await hearing.ended;
      if (this.hearing !== hearing) continue;
      this.hearing = undefined;
      // Masters that let the minion in and drop it at once must not keep it spinning.
      if (performance.now() - since > SETTLED_MS) onSettled();
      if (this.everConnected && !this.options.signal.aborted) this.options.onChange?.('disconnected', hearing.link);
      return [hearing.link, fault];
    }
  }

  private open(listener: Listener, isWanted = (): boolean => true): Promise<Hearing> {
    const { link } = listener;
    const { masters, log } = this.options;
    return listener.open(async () => {
      if (!isWanted()) return;
      masters.markUp(link);
      await this.admit(link);
      const where = masters.areSeveral ? ` at ${link.address}` : '';
      log.log(this.complaints.size > 0 ? 'warning' : 'info', `Connected to the master${where}, and ready for jobs`);
      if (this.everConnected) this.options.onChange?.('connected', link);
      [this.everConnected, this.isHopeless, this.acceptanceWaits] = [true, false, 0];
      this.complaints.delete(link);
      this.backoff.reset();
      this.options.onGap(link);
    });
  }

  /** The members of a cluster share one admission, so it hears of the minion's start once. */
  private async admit(link: MasterLink): Promise<void> {
    const { admissions, options } = this;
    const { realm } = link;
    if (!admissions.has(realm)) {
      if (options.masters.takesTurns) admissions.clear();
      admissions.set(realm, options.onAdmitted(link));
    }
    const admission = admissions.get(realm);
    try {
      await admission;
    } catch (error) {
      if (admissions.get(realm) === admission) admissions.delete(realm);
      throw error;
    }
  }

  /** An outage is reported once, however long it lasts. */
  private complain(link: MasterLink, { message }: Error): void {
    if (this.options.signal.aborted) return;
    this.options.log.log(message === this.complaints.get(link) ? 'debug' : 'error', message);
    this.complaints.set(link, message);
  }

  private areFinal(faults: Error[]): boolean {
    const { opts } = this.options;
    const tries = numberAt(opts, 'master_tries') ?? -1;
    const isOutOfTries = !faults.some(awaitsOperator) && tries > 0 && ++this.failedRounds >= tries;
    return faults.every((fault) => {
      if (awaitsOperator(fault)) return fault instanceof RejectedError && !truthy(opts.get('rejected_retry'));
      // Once it has worked, nothing that an impostor says can stop the minion.
      if (this.everConnected) return false;
      const isPassing = fault instanceof UnreachableError || fault instanceof BadAnswerError;
      return isOutOfTries || (!isPassing && fault instanceof UserError);
    });
  }

  private pauseAfter(faults: Error[]): number {
    // A standby that has not accepted the key must not slow the return to a master that has.
    const isWaiting = this.everConnected ? faults.every(awaitsOperator) : faults.some(awaitsOperator);
    if (!isWaiting) return this.backoff.nextMs();
    const first = numberAt(this.options.opts, 'acceptance_wait_time') ?? 10;
    const longest = Math.max(first, numberAt(this.options.opts, 'acceptance_wait_time_max') ?? 0);
    return Math.max(0.1, Math.min(longest, first * 2 ** this.acceptanceWaits++)) * 1000;
  }
}

function awaitsOperator(fault: Error): boolean {
  return fault instanceof NotAdmittedError || fault instanceof RejectedError;
}
