import { errorMessage, isJid, OptionError } from '@brine/host';
import { Acl, AclError } from '@brine/match';
import { Dict, dict, dictAt, listAt, str, textAt, textsAt, type Value } from '@brine/values';
import { parseArguments } from '@brine/yaml';
import { callsOf, permittedJob } from '../access/job-check.ts';
import { refuseBlacklisted } from '../access/policy.ts';
import type { MasterCore } from '../core.ts';
import { publicationOf } from '../requests/local-commands.ts';
import { hasPillarPattern, rulesByMinion } from '../requests/minion-rights.ts';

/** The key of a publication that names the minion which asked for it. */
const PUBLISHER_KEY = 'peer';

/** `peer` and `peer_run`: jobs and runners that minions may start. */
export function servePeers(core: MasterCore): void {
  const { opts, log, counters, minionCommands } = core;
  const mayPublish = aclByMinion(opts, 'peer', (rule) => rule);
  const mayRun = aclByMinion(opts, 'peer_run', (rule) => (hasScope(rule) ? rule : new Dict([['@runner', [rule]]])));
  const serve = (name: string, act: (id: string, load: Dict) => Promise<Value>): void => {
    const attempt = (id: string, load: Dict): Promise<Value> =>
      act(id, load).catch((error) => {
        const fun = JSON.stringify(str(load.get('fun') ?? null).slice(0, 80));
        counters.add('peer_requests_refused');
        log.warning(`Did not run ${fun} for the minion ${id}: ${errorMessage(error)}`);
        return new Dict();
      });
    minionCommands.set(name, { anonymous: false, run: (load, { id, once }) => once(() => attempt(id, load)) });
  };
  serve('minion_pub', async (id, load) => publish(core, id, mayPublish(id), load));
  serve('minion_runner', async (id, load) => runRunner(core, mayRun(id), load));
  minionCommands.set('pub_ret', { anonymous: false, run: (load, { id }) => returnsFor(core, id, load.get('jid')) });
}

function hasScope(rule: Value): boolean {
  return str((rule instanceof Dict ? rule.keys()[0] : rule) ?? null).startsWith('@');
}

/** Throws at once for a malformed rule. */
function aclByMinion(opts: Dict, option: string, adapt: (rule: Value) => Value): (id: string) => Acl {
  const rulesOf = rulesByMinion(opts, option);
  try {
    new Acl((dictAt(opts, option)?.values().flat() ?? []).map(adapt));
  } catch (error) {
    throw error instanceof AclError ? new OptionError([option], `The option '${option}': ${error.message}`) : error;
  }
  return (id) => new Acl(rulesOf(id).map(adapt));
}

function argumentsOf(load: Dict, words = listAt(load, 'arg') ?? []): { args: Value[]; kwargs: Dict } {
  return parseArguments(words, { noParse: textsAt(load, 'no_parse') });
}

/** With commas in `fun`, each argument holds the words of one function. */
function callOf(load: Dict): { fun: Value; arg: Value[] } {
  const published = (words?: Value[]): Value[] => {
    const { args, kwargs } = argumentsOf(load, words);
    return kwargs.size > 0 ? [...args, dict({ __kwarg__: true }).update(kwargs)] : args;
  };
  const names = (textAt(load, 'fun') ?? '').split(',');
  if (names.length === 1) return { fun: names[0] as string, arg: published() };
  const wordsOf = (index: number): string[] => str(listAt(load, 'arg')?.[index] ?? '').match(/\S+/g) ?? [];
  return { fun: names, arg: names.map((_, index) => published(wordsOf(index))) };
}

async function publish(core: MasterCore, id: string, acl: Acl, load: Dict): Promise<Value> {
  const { opts, publisher } = core;
  if (acl.entries.length === 0) throw new Error("the option 'peer' allows it nothing");
  const [tgt = null, tgt_type] = [load.get('tgt'), textAt(load, 'tgt_type') ?? 'glob'];
  const request = dict({ ...callOf(load), tgt, tgt_type, ret: textAt(load, 'ret'), user: textAt(opts, 'user') });
  const wanted = publicationOf(opts, request).set(PUBLISHER_KEY, id);
  if (callsOf(wanted).some(({ name }) => name.startsWith('publish.'))) throw new Error('it could publish without end');
  refuseBlacklisted(opts, wanted);
  if (hasPillarPattern(opts, tgt, tgt_type)) throw new Error('a minion may match pillar only exactly');
  const publication = permittedJob(core, acl, wanted);
  if (!publication) throw new Error("the option 'peer' does not allow it");
  const { jid, minions } = await publisher.publish(publication);
  return jid === undefined ? new Dict() : dict({ jid, minions });
}

async function runRunner({ opts, runners }: MasterCore, acl: Acl, load: Dict): Promise<Value> {
  const call = { name: textAt(load, 'fun') ?? '', ...argumentsOf(load) };
  if (!acl.allowsOnMaster('runner', call)) throw new Error("the option 'peer_run' does not allow it");
  return (await runners.run({ ...call, client: 'runner', user: textAt(opts, 'user') ?? 'root' })).value;
}

/** A minion reads only the results of jobs that it published. */
async function returnsFor({ store }: MasterCore, id: string, jid: Value | undefined): Promise<Dict> {
  if (!isJid(jid) || (await store.job(jid))?.load.get(PUBLISHER_KEY) !== id) return new Dict();
  const returns = await store.returns(jid);
  return new Dict(
    returns.map(({ minion, result }) => [minion, dict({ ret: result.get('return'), out: result.get('out') })]),
  );
}
