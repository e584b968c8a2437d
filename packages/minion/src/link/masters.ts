import { UserError } from '@brine/host';
import { type Dict, textAt, textsAt, truthy, type Value } from '@brine/values';
import { type Channel, MasterLink, type RequestOptions } from './master-link.ts';
import { ORIGIN } from './origin.ts';

/** The masters that a minion names, and which of them a request is for. As a channel, it leads to the leading one. */
export class Masters implements Channel {
  /** In the order of preference. */
  readonly links: readonly MasterLink[];
  /** Whether the minion listens to one of them at a time. */
  readonly takesTurns: boolean;
  /** The master that a command has settled on. */
  pinned: MasterLink | undefined;
  private readonly joinListeners: ((link: MasterLink) => void)[] = [];
  private readonly joined = new Set<MasterLink>();
  private latest: MasterLink | undefined;

  constructor(opts: Dict, grains: () => Dict) {
    const links: MasterLink[] = [];
    this.takesTurns = opts.get('master_type') === 'failover';
    for (const address of inOrderOfPreference(opts)) links.push(new MasterLink(opts, grains, address, links));
    this.links = links;
  }

  get areSeveral(): boolean {
    return this.links.length > 1;
  }

  /** The master for work that none of them asked for, such as a scheduled job. */
  get leading(): MasterLink {
    return this.pinned ?? this.links.find((link) => link.isUp) ?? this.latest ?? (this.links[0] as MasterLink);
  }

  request(command: string, load?: Dict, options?: RequestOptions): Promise<Value> {
    return this.leading.request(command, load, options);
  }

  markUp(link: MasterLink): void {
    const hadNoWay = link.cluster !== undefined && !link.carrier.isUp && this.latest?.cluster === link.cluster;
    // What was sent to the lost member for want of another need not wait out its silence.
    if (hadNoWay)
      for (const other of this.links) if (other !== link && other.cluster === link.cluster) other.markDown();
    [link.isUp, this.latest] = [true, link];
  }

  /** A master has let the minion in, and knows of it from now on. */
  join(link: MasterLink): void {
    this.joined.add(link);
    for (const listener of this.joinListeners) listener(link);
  }

  onJoin(listener: (link: MasterLink) => void): void {
    this.joinListeners.push(listener);
  }

  /** Where news for every master goes: once to each cluster, and also to a master that is away just now. */
  audience(): Channel[] {
    return this.takesTurns || !this.areSeveral || this.joined.size === 0 ? [this] : onePerRealm([...this.joined]);
  }

  /** One link for each master or cluster that is there. */
  present(): MasterLink[] {
    return onePerRealm(this.links.filter((link) => link.isUp));
  }

  /** Sends to each master that is there. Waits for `own` alone, so that a slow one holds up nothing. */
  requestOfAll(command: string, load: Dict, own: MasterLink, onFault: (error: unknown) => void): Promise<Value> {
    const others = this.present().filter((link) => link.realm !== own.realm);
    const sent = others.map((link) => link.requestInTurn(command, load));
    for (const answer of sent) answer.catch(onFault);
    if (others.length === 0 || own.carrier.isUp) return own.request(command, load);
    return Promise.any(sent).catch((error: AggregateError) => Promise.reject(error.errors[0]));
  }

  /** Notes in a publication where it came from. Even with one master: the job may be what gives the minion more. */
  stamp(publication: Dict, link: MasterLink): Dict {
    return publication.set(ORIGIN, link.origin);
  }

  /** The link of an `origin`. Undefined if the minion no longer names that master, and knows none of its cluster. */
  find(origin: string | undefined): MasterLink | undefined {
    const [label, cluster] = origin?.split('-') ?? [];
    const named = this.links.find((link) => link.label === label);
    // After a restart, that master may never answer again to say which cluster it is of.
    if (named) named.cluster ??= cluster;
    return named ?? this.links.find((link) => cluster !== undefined && link.cluster === cluster);
  }

  senderOf(publication: Dict): MasterLink | undefined {
    return this.find(textAt(publication, ORIGIN));
  }

  named(name: string): MasterLink {
    const link = this.links.find(({ address, endpoint }) => name === address || name === endpoint.host);
    if (link) return link;
    throw new UserError(`${name} is not one of this minion's masters: ${this.links.map(({ address }) => address)}`);
  }

  /** Settles when nothing is on its way to any of them. */
  async flush(): Promise<void> {
    await Promise.all(this.links.map((link) => link.lastInTurn));
  }

  close(): void {
    for (const link of this.links) link.close();
  }
}

function onePerRealm(links: readonly MasterLink[]): MasterLink[] {
  return links.filter((link, index) => links.findIndex(({ realm }) => realm === link.realm) === index);
}

function inOrderOfPreference(opts: Dict): string[] {
  const addresses = [...new Set(textsAt(opts, 'master'))];
  if (!truthy(opts.get('random_master')) && !truthy(opts.get('master_shuffle'))) return addresses;
  const order = addresses.splice(0, truthy(opts.get('master_failback')) ? 1 : 0);
  while (addresses.length > 0) order.push(...addresses.splice(Math.floor(Math.random() * addresses.length), 1));
  return order;
}
