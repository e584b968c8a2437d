import { isJid } from '@brine/host';
import { REACTOR_USER, type Reaction, Reactor } from '@brine/reactor';
import { type Dict, dict, str, textAt, truthy, type Value } from '@brine/values';
import { refuseBlacklisted } from '../../access/policy.ts';
import type { MasterCore } from '../../core.ts';
import { publicationOf } from '../../requests/local-commands.ts';
import type { RunnerCall } from '../../runners/call.ts';

/** Fewer than the runners' own line holds, so that a burst waits here and is not refused there. */
const MAX_ACTIVE_EVENTS = 10_000;

/** The `reactor` option. It listens even without rules, since `reactor.add` may bring some. */
export function reactToEvents(core: MasterCore): void {
  const reactor = new Reactor({
    ...core,
    maxActive: MAX_ACTIVE_EVENTS,
    openPool: (maxWorkers) => core.openPool('reactor', maxWorkers),
    ask: (service, argument) => core.desk.ask(service, argument),
    perform: (reaction) => perform(core, reaction),
  });
  core.cleanups.add(() => reactor.close());
  serveManagement(core, reactor);
}

function perform(core: MasterCore, reaction: Reaction): Promise<void> {
  const { kind, fun, args, kwargs } = reaction;
  if (kind === 'local') return publish(core, reaction);
  if (kind === 'caller') return run(core, { client: 'runner', name: 'salt.cmd', args: [fun, ...args], kwargs });
  return run(core, { client: kind, name: fun, args, kwargs });
}

async function run({ runners }: MasterCore, call: Omit<RunnerCall, 'user'>): Promise<void> {
  const { success, status, value, report } = await runners.run({ ...call, user: REACTOR_USER });
  if (status === 'misused' || status === 'failed') throw new Error(str(value).trim().split('\n\nUsage:')[0]);
  const isFlaggedCall = status === 'flagged' && call.name === 'salt.cmd';
  if (!success || isFlaggedCall) throw new Error(`job ${textAt(report, 'jid')} reported a failure`);
}

async function publish({ opts, publisher }: MasterCore, { fun, args, kwargs, terms }: Reaction): Promise<void> {
  const arg = kwargs.size > 0 ? [...args, dict({ __kwarg__: true }).update(kwargs)] : args;
  const load = terms.copy().update(dict({ fun, arg, kwargs: terms, user: textAt(opts, 'user') }));
  const chosenJid = truthy(terms.get('jid')) ? str(terms.get('jid') ?? null) : undefined;
  if (chosenJid !== undefined && !isJid(chosenJid)) throw new Error('a jid must be 20 digits');
  const publication = publicationOf(opts, load);
  refuseBlacklisted(opts, publication);
  const { jid } = await publisher.publish(publication, chosenJid);
  if (jid === undefined) throw new Error(`no minion matches ${str(terms.get('tgt') ?? null)}`);
}

/** What the `reactor` runner asks for. */
function serveManagement({ desk, bus }: MasterCore, reactor: Reactor): void {
  const { rules } = reactor;
  const list = (): Value => rules.all().map(({ entry }) => entry);
  const conclude = (action: string, status: boolean, comment: string): Dict => {
    const result = dict({ status, comment });
    bus.fire(`salt/reactors/manage/${action}-complete`, dict({ reactors: list(), result }));
    return result;
  };
  desk.add('reactor.list', list);
  desk.add('reactor.add', (request) => {
    const added = rules.add(...(request as [string, Value]));
    return conclude('add', added, added ? 'Reactor added.' : 'Reactor already exists.');
  });
  desk.add('reactor.delete', (tag) => {
    const deleted = rules.delete(tag as string);
    return conclude('delete', deleted, deleted ? 'Reactor deleted.' : 'Reactor does not exists.');
  });
  desk.add('reactor.leader', (value) => {
    if (typeof value === 'boolean') reactor.isLeader = value;
    return reactor.isLeader;
  });
}
