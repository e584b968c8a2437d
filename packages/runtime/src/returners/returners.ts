import { askDaemon } from '@brine/events';
import { Counters, errorMessage, type Logger, UserError } from '@brine/host';
import {
  type Destination,
  destinationsOf,
  type Entry,
  minionSources,
  resolveSettings,
  returnerNames,
} from '@brine/returners';
import { summarize } from '@brine/runner';
import { hasSpool } from '@brine/store';
import { Dict, pack, str, textsAt, type Value } from '@brine/values';
import type { MinionData } from '../context.ts';
import { Spool, type SpoolScope } from './spool.ts';

/** The daemon's service by which `salt-call` says that it has added to the spool. */
export const RESUME_SERVICE = 'returners.resume';

/** A daemon's way to give results to returners. Nothing is opened until one is used. */
export class Returners {
  private readonly scope: SpoolScope;
  private spool: Promise<Spool> | undefined;
  private isStarted = false;

  /** Throws if the `return` option is misspelt. */
  constructor(scope: SpoolScope) {
    this.scope = scope;
    returnerNames(scope.data.opts, scope.data.opts.get('return'), 'returns', "The option 'return'");
  }

  /** Where a published job's result goes: to those that it names, and those of the `return` option. */
  destinationsOfJob(publication: Dict): Destination[] {
    const names = [...textsAt(publication, 'ret'), ...textsAt(this.scope.data.opts, 'return')];
    return destinationsOf(this.scope.data.opts, publication.copy().set('ret', names));
  }

  /**
   * Hands over a result (`jid`, `fun`, `fun_args`, `return`, `retcode`, `success`), for destinations that come from
   * `destinationsOf`. Resolves once it is on disk; it is delivered in the background.
   */
  async send(result: Dict, destinations: readonly Destination[]): Promise<void> {
    if (destinations.length === 0) return;
    const spool = await this.open();
    await Promise.all(destinations.map((to) => spool.add(to, entryOf(result, to, this.scope.data))));
    await this.resume();
  }

  /** Answers the `ret` module. */
  async query(question: Dict): Promise<Value> {
    const [name] = returnerNames(this.scope.data.opts, question.get('returner'), 'cache', 'returner');
    if (!name) throw new UserError('No returner is named');
    const answer = await (await this.open()).query(name, question);
    if (question.get('query') !== 'get_jids') return answer;
    return new Dict([...(answer as Dict)].map(([jid, load]) => [jid, summarize(str(jid), load as Dict)]));
  }

  /** Delivery waits for this, since the settings may be in pillar. */
  start(): Promise<void> {
    this.isStarted = true;
    return this.resume();
  }

  async resume(): Promise<void> {
    if (this.isStarted && hasSpool(this.scope.data.opts)) await (await this.open()).resume();
  }

  async close(): Promise<void> {
    this.isStarted = false;
    await (await this.spool?.catch(() => undefined))?.close();
  }

  private open(): Promise<Spool> {
    this.spool ??= Spool.open(this.scope).catch((error) => {
      this.spool = undefined;
      throw error;
    });
    return this.spool;
  }
}

/** For `salt-call`: delivers now if it can, and spools if not. Gives a line for each returner that lacks the result. */
export async function returnNow(
  data: MinionData,
  log: Logger,
  result: Dict,
  destinations: readonly Destination[],
): Promise<string[]> {
  if (destinations.length === 0) return [];
  const spool = await Spool.open({ data, log, counters: new Counters(), announce: () => undefined });
  try {
    const problems = await Promise.all(destinations.map((to) => attempt(spool, data, to, entryOf(result, to, data))));
    return problems.filter((problem) => problem !== undefined);
  } finally {
    await spool.close();
  }
}

/** Throws for a returner whose settings are missing or wrong. */
export function checkSettings(data: MinionData, destinations: readonly Destination[]): void {
  for (const destination of destinations) resolveSettings(destination, minionSources(data));
}

async function attempt(spool: Spool, { opts }: MinionData, to: Destination, entry: Entry): Promise<string | undefined> {
  const isBehind = await spool.hasBacklog(to);
  let fault: string | undefined = 'earlier results are still waiting';
  if (!isBehind) {
    const outcome = await spool.deliver(to, [entry]).catch((error) => errorMessage(error));
    if (typeof outcome === 'string') fault = outcome;
    else if (outcome.done === 0) fault = outcome.fault;
    else return outcome.rejections.map((reason) => `The returner ${to.name} cannot take ${reason}`)[0];
  }
  await spool.add(to, entry);
  const hasDaemon = await askDaemon(opts, RESUME_SERVICE, null).then(
    () => true,
    () => false,
  );
  if (isBehind && !hasDaemon) fault = await spool.drain(to);
  const sender = hasDaemon ? 'the minion' : 'the minion, or the next salt-call that uses it,';
  return fault && `The returner ${to.name} does not have this result yet (${fault}); ${sender} will send it`;
}

function entryOf(result: Dict, { config, kwargs }: Destination, { opts }: MinionData): Entry {
  const id = opts.get('id') ?? null;
  const whole = result.copy().set('id', id);
  if (config) whole.set('ret_config', config);
  if (kwargs) whole.set('ret_kwargs', new Dict([...kwargs].filter(([key]) => !SECRET_OPTION.test(str(key)))));
  const tag = `salt/job/${str(result.get('jid') ?? null)}/ret/${str(id)}`;
  return { tag, at: Date.now(), body: pack(whole, 'exact') };
}

const SECRET_OPTION = /^(?:pass|webhook|url|headers)/;
