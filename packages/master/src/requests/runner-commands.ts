import { isEnvelopeKey } from '@brine/client';
import { splitArguments } from '@brine/runtime';
import { Dict, dict, dictAt, listAt, str, textAt, truthy, type Value } from '@brine/values';
import type { Caller, Gate } from '../access/gate.ts';
import type { MasterCore } from '../core.ts';
import type { RunnerCall } from '../runners/call.ts';
import { failure } from './refusal.ts';

/** Answers Salt's `runner` command at once with the job's tag, and its `wheel` command with the result. */
export async function answerRunnerCommand(
  { opts, runners }: MasterCore,
  gate: Gate,
  caller: Caller,
  client: RunnerCall['client'],
  load: Dict,
): Promise<Dict> {
  const user = !caller.acl && caller.name.startsWith('sudo_') ? (textAt(opts, 'user') ?? 'root') : caller.name;
  // Salt's runner client wraps the arguments once more.
  const low = client === 'runner' ? (dictAt(load, 'kwarg') ?? new Dict()) : load;
  const call = { client, name: textAt(load, 'fun') ?? '', user, ...argumentsOf(low, client) };
  if (caller.acl && !caller.acl.allowsOnMaster(client, call)) {
    gate.audit(caller, client, 'denied', { fun: call.name });
    return refuseRunnerCommand(caller).set('denied', true);
  }
  const { jid, tag, finished } = runners.start(call);
  gate.audit(caller, client, 'allowed', { fun: call.name, jid });
  if (client === 'runner' || truthy(load.get('__async__'))) return dict({ tag, jid });
  const { value, success } = await finished;
  return dict({ tag, data: { fun: `wheel.${call.name}`, jid, tag, user, return: value, success } });
}

const REFUSALS = { user: 'AuthenticationError', eauth: 'EauthAuthenticationError', token: 'TokenAuthenticationError' };

/** Salt has the same words for a wrong password and for a missing permission. */
export function refuseRunnerCommand({ proof, name }: Pick<Caller, 'proof' | 'name'>): Dict {
  const message = `Authentication failure of type "${proof}" occurred${name && ` for user ${name}`}.`;
  return failure(REFUSALS[proof], proof === 'user' ? 'Authentication error occurred.' : message);
}

/** Arguments come under `arg` and `kwarg`, or as further keys beside them. */
function argumentsOf(low: Dict, client: RunnerCall['client']): Pick<RunnerCall, 'args' | 'kwargs'> {
  const { args, kwargs } = splitArguments(listAt(low, 'arg') ?? []);
  const isReserved = (key: Value): boolean =>
    client === 'wheel' ? isEnvelopeKey(key) : /^(?:arg$|kwarg$|__)/.test(str(key));
  const loose = [...low].filter(([key]) => !isReserved(key));
  return { args, kwargs: kwargs.update(loose).update(dictAt(low, 'kwarg') ?? []) };
}
