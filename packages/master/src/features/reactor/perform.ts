import { isJid } from '@brine/host';
import { REACTOR_USER, type Reaction } from '@brine/reactor';
import { dict, str, textAt, truthy } from '@brine/values';
import { refuseBlacklisted } from '../../access/policy.ts';
import type { MasterCore } from '../../core.ts';
import { publicationOf } from '../../requests/local-commands.ts';

export function perform(core: MasterCore, reaction: Reaction): Promise<void> {
  return reaction.kind === 'local' ? publish(core, reaction) : run(core, reaction);
}

/** Any reaction but a `local` one. */
export async function run({ runners }: MasterCore, { kind, fun, args, kwargs }: Reaction): Promise<void> {
  const call = kind === 'caller' ? { name: 'salt.cmd', args: [fun, ...args] } : { name: fun, args };
  const client = kind === 'wheel' ? 'wheel' : 'runner';
  const { success, status, value, report } = await runners.run({ ...call, client, kwargs, user: REACTOR_USER });
  if (status === 'misused' || status === 'failed') throw new Error(str(value).trim().split('\n\nUsage:')[0]);
  const isFlaggedCall = status === 'flagged' && call.name === 'salt.cmd';
  if (!success || isFlaggedCall) throw new Error(`job ${textAt(report, 'jid')} reported a failure`);
}

/** `noted.jid` is that of an earlier attempt. */
export async function publish(
  { opts, publisher }: MasterCore,
  { fun, args, kwargs, terms }: Reaction,
  noted?: { readonly jid: string | undefined; onStored(jid: string): Promise<void> },
): Promise<void> {
  const arg = kwargs.size > 0 ? [...args, dict({ __kwarg__: true }).update(kwargs)] : args;
  const load = terms.copy().update(dict({ fun, arg, kwargs: terms, user: textAt(opts, 'user') }));
  const chosenJid = truthy(terms.get('jid')) ? str(terms.get('jid') ?? null) : undefined;
  if (chosenJid !== undefined && !isJid(chosenJid)) throw new Error('a jid must be 20 digits');
  const publication = publicationOf(opts, load);
  refuseBlacklisted(opts, publication);
  const { jid } = await publisher.publish(publication, noted?.jid ?? chosenJid, noted?.onStored);
  if (jid === undefined) throw new Error(`no minion matches ${str(terms.get('tgt') ?? null)}`);
}
