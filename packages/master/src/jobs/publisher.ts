import { guardingPlans } from '@brine/client';
import { rsaSign, signingDigest } from '@brine/crypto';
import { UserError } from '@brine/host';
import { expandCompound, expandNodegroup } from '@brine/match';
import { type PublishServer, publicationTopics, type Subscriber, seal } from '@brine/transport';
import { Dict, dict, dictAt, pack, str, textAt, truthy, type Value } from '@brine/values';
import type { Keyring } from '../auth/keyring.ts';
import type { Journal } from '../journal.ts';
import type { MinionRecords } from '../minion-records.ts';
import type { Roster } from '../presence/roster.ts';
import type { Observed } from '../surroundings.ts';
import type { JobLedger } from './ledger.ts';
import { type Audience, audienceOf } from './targeting.ts';

export interface PublisherParts {
  readonly keyring: Keyring;
  readonly records: MinionRecords;
  readonly ledger: JobLedger;
  readonly journal: Journal;
  readonly server: PublishServer;
  readonly roster: Roster;
}

export interface Published extends Audience {
  /** Undefined when no minion matched, and nothing was sent. */
  readonly jid: string | undefined;
  /** The minions that had no connection, and so will not answer. It may take a second to be sure. */
  absent(): Promise<string[]>;
}

/** In a cluster, the way to every master's minions. It decides when `transmit` is called, and with which serial. */
export interface Outlet {
  /** Resolves once keys and grains are up to date. */
  prepare(): Promise<void>;
  /** `only` is given if no other minion can match. */
  publish(load: Dict, minions: readonly string[], only: string[] | undefined): Promise<Published['absent']>;
  /** For a publication of this master alone. It is lost while the database is away. */
  takeSerial(use: (serial: number) => void): void;
}

/** Sends jobs to the fleet. */
export class Publisher {
  outlet: Outlet | undefined;
  private readonly scope: Observed;
  private readonly parts: PublisherParts;
  private serial = 0;

  constructor(scope: Observed, parts: PublisherParts) {
    this.scope = scope;
    this.parts = parts;
    if (!signingDigest(scope.opts.get('publish_signing_algorithm'))) {
      throw new UserError("The option 'publish_signing_algorithm' must be PKCS1v15-SHA1 or PKCS1v15-SHA224");
    }
  }

  get ledger(): JobLedger {
    return this.parts.ledger;
  }

  /** Throws `TargetError` for a bad expression. */
  audience(publication: Dict): Audience {
    const { opts } = this.scope;
    const records = truthy(opts.get('minion_data_cache')) ? this.parts.records : undefined;
    return audienceOf(opts, publication, this.parts.keyring.accepted.ids(), records);
  }

  /** The job is stored, and `onStored` has resolved, before anyone hears of it. */
  async publish(publication: Dict, chosenJid?: string, onStored?: (jid: string) => Promise<void>): Promise<Published> {
    if (this.outlet) await this.outlet.prepare();
    const audience = this.audience(publication);
    const { minions, missing } = audience;
    // The minions below a syndic are not known here.
    const hasSyndics = truthy(this.scope.opts.get('order_masters'));
    if (minions.length === 0 && !hasSyndics) return { ...audience, jid: undefined, absent: async () => [] };
    const { ledger } = this.parts;
    const load = this.withExternalCache(this.withoutNodegroups(publication));
    const below = hasSyndics ? missing : [];
    const jid = await (chosenJid ? ledger.openAs(chosenJid, load, minions, below) : ledger.open(load, minions));
    if (onStored) await onStored(jid);
    const summary = new Dict(
      ['jid', 'tgt_type', 'tgt', 'user', 'fun', 'arg'].map((key) => [key, load.get(key) ?? null]),
    );
    this.scope.bus.fire(`salt/job/${jid}/new`, summary.update(dict({ minions, missing })));
    this.scope.bus.fire(`salt/job/${jid}/publish`, load);
    await this.parts.journal.stored();
    this.scope.log.info(`${str(load.get('user') ?? null)} published ${str(load.get('fun') ?? null)} as job ${jid}`);
    const byId = ['glob', 'pcre', 'list'].includes(textAt(load, 'tgt_type') ?? '');
    const absent = await this.sendEverywhere(load, minions, byId ? minions : undefined);
    this.scope.activity.emit('publish', load, minions);
    return { ...audience, jid, absent };
  }

  /** For the master's own pings, which are no jobs. Without `route`, every subscriber gets it. */
  sendUnrecorded(load: Dict, route: readonly Subscriber[] | undefined): void {
    this.scope.activity.emit('sending');
    const send = (serial: number): void => this.transmit(load, serial, undefined, route);
    if (this.outlet) this.outlet.takeSerial(send);
    else send(++this.serial);
  }

  private sendEverywhere(load: Dict, minions: string[], only: string[] | undefined) {
    this.scope.activity.emit('sending');
    if (this.outlet) return this.outlet.publish(load, minions, only);
    this.transmit(load, ++this.serial, only);
    return this.parts.roster.whoMisses(minions);
  }

  /** Minions write their results to `ext_job_cache` themselves. Salt's own client has already asked them to. */
  private withExternalCache(publication: Dict): Dict {
    const cache = textAt(this.scope.opts, 'ext_job_cache');
    if (!cache) return publication;
    const returners = new Set([...(textAt(publication, 'ret') ?? '').split(','), cache].filter(Boolean));
    return publication.copy().set('ret', [...returners].join(','));
  }

  /** Minions do not know the master's nodegroups. */
  private withoutNodegroups(publication: Dict): Dict {
    const [target = null, type] = [publication.get('tgt'), textAt(publication, 'tgt_type')];
    const nodegroups = dictAt(this.scope.opts, 'nodegroups') ?? new Dict();
    const retarget = (words: Value): Dict => publication.copy().set('tgt', words).set('tgt_type', 'compound');
    if (type === 'nodegroup') return retarget(expandNodegroup(str(target), nodegroups));
    return type === 'compound' && str(target).includes('N@')
      ? retarget(expandCompound(target, nodegroups))
      : publication;
  }

  /** Writes to this master's own subscribers. `minions` are given if no other can match. */
  transmit(load: Dict, serial: number, minions: readonly string[] | undefined, route?: readonly Subscriber[]): void {
    const { opts } = this.scope;
    const { keyring, server } = this.parts;
    const sealed = seal(keyring.shared, guardingPlans(load).copy().set('serial', serial));
    const payload = dict({ enc: 'aes', load: sealed });
    if (truthy(opts.get('sign_pub_messages'))) {
      const algorithm = textAt(opts, 'publish_signing_algorithm') ?? 'PKCS1v15-SHA1';
      payload.set('sig_algo', algorithm);
      payload.set('sig', rsaSign(keyring.identity.privateKey, sealed, signingDigest(algorithm) ?? 'sha1'));
    }
    server.publish(pack(payload), publicationTopics(opts, minions), route);
  }
}
