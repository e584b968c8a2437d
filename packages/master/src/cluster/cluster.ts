import { fingerprint, publicPemOf } from '@brine/crypto';
import { type Cleanups, errorMessage, UserError } from '@brine/host';
import { type ClusterTables, openClusterTables, type Postgres } from '@brine/store';
import type { PublishServer } from '@brine/transport';
import { textAt } from '@brine/values';
import type { Applicant, Verdict } from '../auth/admission.ts';
import type { Keyring } from '../auth/keyring.ts';
import type { MasterCore } from '../core.ts';
import type { JobLedger } from '../jobs/ledger.ts';
import type { Desks } from '../requests/router.ts';
import type { Surroundings } from '../surroundings.ts';
import { shareEvents } from './events.ts';
import { Feed } from './feed.ts';
import { ClusterOutlet } from './jobs.ts';
import { serveKeys } from './key-services.ts';
import { ClusterKeys } from './keys.ts';
import { Lifeline } from './lifeline.ts';
import { HEARTBEAT_MS, type Member, Membership } from './membership.ts';
import { ClusterPresence } from './presence.ts';
import { Questions } from './questions.ts';
import { shareRecords } from './records.ts';
import { RequestRegister } from './request-register.ts';
import { adaptCommands, admitToCluster, withSharedSessions } from './requests.ts';
import { ClusterSecrets } from './secrets.ts';
import { REQUEST_MEMORY_MS, SharedSessions } from './sessions.ts';

/** A master that is away for longer misses the events of that time. */
const FEED_MEMORY_MS = 300_000;
const TRIM_EVERY_MS = 10_000;
const FAREWELL_MS = 2000;

export interface JoinParts {
  readonly postgres: Postgres;
  readonly keyring: Keyring;
  readonly server: PublishServer;
  readonly cleanups: Cleanups;
}

/** This master's part in a cluster. A single master never loads it. */
export class Cluster {
  readonly feed: Feed;
  readonly membership: Membership;
  readonly keys: ClusterKeys;
  readonly sessions: SharedSessions;
  readonly register: RequestRegister;
  private readonly tables: ClusterTables;
  readonly lifeline: Lifeline;

  private constructor(scope: Surroundings, tables: ClusterTables, { keyring, server }: JoinParts) {
    const secrets = new ClusterSecrets(keyring.identity.privateKey);
    const feed = new Feed(scope, tables.feed, secrets);
    [this.tables, this.feed] = [tables, feed];
    this.membership = new Membership(scope, tables.members, feed);
    this.keys = new ClusterKeys(scope, tables, feed, keyring, secrets);
    const register = new RequestRegister(scope.counters, tables.requests, feed, secrets, this.membership.timeoutMs);
    this.register = register;
    this.sessions = new SharedSessions(scope, { table: tables.sessions, feed, secrets, register });
    keyring.sessions = this.sessions;
    this.lifeline = new Lifeline(scope, server, this.membership.timeoutMs);
  }

  /** Throws if this master does not belong. When it resolves, the keyring is the cluster's. */
  static async join(scope: Surroundings, parts: JoinParts): Promise<Cluster> {
    // An open publish port tells minions and balancers that this master has caught up.
    parts.server.close();
    const tables = await openClusterTables(parts.postgres);
    await requireMasterKey(scope, tables, parts.keyring);
    const cluster = new Cluster(scope, tables, parts);
    await cluster.membership.join();
    parts.cleanups.add(() => cluster.leave(scope));
    await cluster.feed.begin();
    return cluster;
  }

  /** False while this master has shed its minions. */
  get isServing(): boolean {
    return this.lifeline.fault === undefined;
  }

  /** Every master that has joined and not stopped in good order, by id. */
  members(): readonly Member[] {
    return this.membership.members;
  }

  /** Resolves once this master knows of all that the others had committed at the time of the call. */
  catchUp(): Promise<void> {
    return this.feed.catchUp();
  }

  /** Call this before the features start, which may fire events and publish. */
  async attach(core: MasterCore, ledger: JobLedger): Promise<void> {
    const { feed, membership, tables } = this;
    const questions = new Questions(feed, membership);
    const presence = new ClusterPresence(core, feed, membership, questions);
    core.publisher.outlet = new ClusterOutlet(core, this, questions, ledger);
    shareEvents(core, feed);
    shareRecords(core, this);
    serveKeys(core, this);
    core.desk.add('cluster.forget', (id) => membership.forget(id as string).then(() => true));
    feed.follow({ restart: () => ledger.forgetRecent() });
    const beat = async (): Promise<void> => {
      // Otherwise a heartbeat does not wait for the feed: a master that is busy is not dead.
      if (!this.isServing || !feed.isReadable) await feed.catchUp();
      await membership.beat(core.roster.countHere());
    };
    await this.lifeline.start(beat, () => {
      presence.greet();
      membership.announceReturn();
    });
    presence.greet();
    const trim = (): Promise<unknown> =>
      Promise.all([tables.feed.trim(FEED_MEMORY_MS), tables.requests.trim(REQUEST_MEMORY_MS)]).catch((error) =>
        core.log.debug(`Cannot remove the cluster's old messages: ${errorMessage(error)}`),
      );
    const timer = setInterval(trim, TRIM_EVERY_MS);
    // The heartbeat reports what keeps the feed from being read.
    const stopWatching = tables.watchFeed(HEARTBEAT_MS, () => feed.catchUp().catch(() => undefined));
    core.cleanups.add(() => {
      clearInterval(timer);
      stopWatching();
      this.lifeline.stop();
    });
  }

  /** Call this once the features have added their commands. */
  guard(core: MasterCore, ledger: JobLedger, minions: Desks['minions']): Desks['minions'] {
    adaptCommands(core, this, ledger);
    return withSharedSessions(core, this, minions);
  }

  admit(core: MasterCore, applicant: Applicant): Promise<Verdict> {
    return this.lifeline.patiently(() => admitToCluster(core, this, applicant));
  }

  private async leave({ log }: Surroundings): Promise<void> {
    try {
      await this.membership.leave();
      await this.feed.outbox.written(FAREWELL_MS);
    } catch (error) {
      log.warning(`Could not take leave of the cluster: ${errorMessage(error)}`);
    }
    this.feed.outbox.close();
  }
}

export async function requireMasterKey(
  { opts }: Pick<Surroundings, 'opts'>,
  tables: ClusterTables,
  keyring: Keyring,
): Promise<void> {
  const own = fingerprint(publicPemOf(keyring.identity.privateKey));
  const agreed = await tables.feed.agreeOnMasterKey(own);
  if (own === agreed) return;
  throw new UserError(
    `This master's key pair is not that of the cluster ${textAt(opts, 'cluster_id')}. ` +
      `Copy master.pem and master.pub from a member to ${keyring.folders.pkiDir}. ` +
      `The cluster's fingerprint is ${agreed}, and this one's is ${own}.`,
  );
}
