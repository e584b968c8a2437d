import { UserError } from '@brine/host';
import { Reactor, type ReactorHost } from '@brine/reactor';
import { type Dict, dict, truthy, type Value } from '@brine/values';
import type { MasterCore } from '../../core.ts';
import type { Duties } from '../../duties/duties.ts';
import { STORE_ALERT } from '../store-faults.ts';
import { perform } from './perform.ts';
import { SharedReactions } from './shared.ts';

/** Fewer than the runners' own line holds, so that a burst waits here and is not refused there. */
const MAX_ACTIVE_EVENTS = 10_000;
/** The log is of no use for this event, so each master of a cluster answers its own. */
const ANSWERED_AT_ONCE = `brine/alert/${STORE_ALERT}/firing`;

/** The `reactor` option. It listens even without rules, since `reactor.add` may bring some. */
export function reactToEvents(core: MasterCore): void {
  const { opts, journal, duties } = core;
  const reactor = new Reactor({
    ...core,
    bus: duties ? busOfMember(core) : core.bus,
    maxActive: MAX_ACTIVE_EVENTS,
    openPool: (maxWorkers) => core.openPool('reactor', maxWorkers),
    ask: (service, argument) => core.desk.ask(service, argument),
    perform: (reaction) => perform(core, reaction),
  });
  core.cleanups.add(() => reactor.close());
  serveManagement(core, reactor);
  if (!duties) return;
  serveLeader(core, duties);
  if (!truthy(opts.get('reactor'))) return;
  const wants = (tag: string): boolean =>
    tag !== ANSWERED_AT_ONCE && reactor.rules.all().some((rule) => rule.matches(tag));
  // `followWithReturners` has placed the cursor, and trims the log behind it.
  journal.keep(wants);
  duties.seek('reactor', (term) => SharedReactions.begin(core, reactor, term, wants));
}

function busOfMember({ bus, journal }: MasterCore): ReactorHost['bus'] {
  return {
    fire: (tag, data) => bus.fire(tag, data),
    addListener: (listener) =>
      bus.addListener((tag, body) => {
        if (tag === ANSWERED_AT_ONCE && !journal.isRelayed(body)) listener(tag, body);
      }),
  };
}

function serveLeader({ desk }: MasterCore, duties: Duties): void {
  desk.add('reactor.leader', async (value) => {
    if (typeof value !== 'boolean') return duties.has('reactor');
    await duties.setWilling('reactor', value);
    return value;
  });
}

/** What the `reactor` runner asks for. */
function serveManagement({ desk, bus, duties }: MasterCore, reactor: Reactor): void {
  const { rules } = reactor;
  const list = (): Value => rules.all().map(({ entry }) => entry);
  const conclude = (action: string, status: boolean, comment: string): Dict => {
    const result = dict({ status, comment });
    bus.fire(`salt/reactors/manage/${action}-complete`, dict({ reactors: list(), result }));
    return result;
  };
  const refuseInCluster = (): void => {
    if (duties)
      throw new UserError(
        "In a cluster, the rules must be the same on every master. Change the option 'reactor', or the file that it names",
      );
  };
  desk.add('reactor.list', list);
  desk.add('reactor.add', (request) => {
    refuseInCluster();
    const added = rules.add(...(request as [string, Value]));
    return conclude('add', added, added ? 'Reactor added.' : 'Reactor already exists.');
  });
  desk.add('reactor.delete', (tag) => {
    refuseInCluster();
    const deleted = rules.delete(tag as string);
    return conclude('delete', deleted, deleted ? 'Reactor deleted.' : 'Reactor does not exists.');
  });
  if (duties) return;
  desk.add('reactor.leader', (value) => {
    if (typeof value === 'boolean') reactor.isLeader = value;
    return reactor.isLeader;
  });
}
