import type { SaltEvent } from '@brine/events';
import { UserError } from '@brine/host';
import { Dict, dict, dictAt, str, textAt, type Value } from '@brine/values';
import type { MasterLink } from './link.ts';
import { inSeconds, Mailbox } from './mailbox.ts';
import { unlessRefused } from './publish.ts';

/** A runner or a wheel function, for the master to run. */
export interface MasterCall {
  readonly name: string;
  readonly args?: readonly Value[];
  readonly kwargs?: Dict;
}

export class RunnerTimeout extends UserError {}

const RUNNER_RETURN = /^salt\/run\/\d+\/ret$/;

const ENVELOPE = 'client cmd eauth fun key token user username password arg kwarg print_event full_return'.split(' ');

/** Whether a key of a `wheel` command is for the master, and not for the function. */
export function isEnvelopeKey(key: Value): boolean {
  return ENVELOPE.includes(str(key)) || str(key).startsWith('__');
}

export async function startOnMaster(
  link: MasterLink,
  client: 'runner' | 'wheel',
  call: MasterCall,
): Promise<{ tag: string; jid: string }> {
  const reply = unlessRefused(await link.request(loadOf(client, call).set('__async__', true)));
  const tag = textAt(reply, 'tag');
  if (!tag) throw new UserError('The master refused the call without giving a reason. See its log.');
  return { tag, jid: tag.slice(tag.lastIndexOf('/') + 1) };
}

/** `data` has `return` and `success`. */
export async function callWheel(link: MasterLink, call: MasterCall): Promise<SaltEvent> {
  const reply = unlessRefused(await link.request(loadOf('wheel', call)));
  return { tag: textAt(reply, 'tag') ?? '', data: dictAt(reply, 'data') ?? dict() };
}

/** Gives the runner's `ret` event. */
export async function callRunner(link: MasterLink, call: MasterCall, timeoutSeconds: number): Promise<SaltEvent> {
  const returns = new Mailbox<SaltEvent>();
  let ownTag: string | undefined;
  // The result can overtake the reply that tells its tag.
  const wants = (tag: string): boolean => (ownTag === undefined ? RUNNER_RETURN.test(tag) : tag === ownTag);
  const subscription = await link.subscribe((tag, data) => returns.put({ tag, data }), wants);
  void subscription.closed.then(() => returns.fail(new UserError(`The master went away while ${call.name} ran.`)));
  try {
    const { tag, jid } = await startOnMaster(link, 'runner', call);
    ownTag = `${tag}/ret`;
    for (const deadline = inSeconds(timeoutSeconds); ; ) {
      const arrived = await returns.take(deadline);
      if (arrived.length === 0) throw new RunnerTimeout(`${call.name} is still running, as job ${jid}.`);
      const own = arrived.find((event) => event.tag === ownTag);
      if (own) return own;
    }
  } finally {
    subscription.close();
  }
}

function loadOf(client: 'runner' | 'wheel', { name, args = [], kwargs }: MasterCall): Dict {
  const low = { arg: args, kwarg: kwargs ?? {} };
  if (client === 'runner') return dict({ cmd: client, fun: name, kwarg: low });
  // Salt 3008 fails on a wheel call with `arg` or `kwarg`, so keywords stand beside `fun` where they can.
  const isPlain = args.length === 0 && !kwargs?.keys().some(isEnvelopeKey);
  return (isPlain ? new Dict(kwargs ?? []) : dict(low)).set('cmd', client).set('fun', name);
}
