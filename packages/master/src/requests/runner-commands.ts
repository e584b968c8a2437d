import { splitArguments } from '@brine/runtime';
import { Dict, dict, dictAt, listAt, str, textAt } from '@brine/values';
import type { MasterCore } from '../core.ts';
import type { RunnerCall } from '../runners/call.ts';

/** The keys of a load that are for the master, and not for the function. */
const ENVELOPE = 'client cmd eauth fun key token user username password arg kwarg print_event full_return'.split(' ');

/** Answers Salt's `runner` command at once with the job's tag, and its `wheel` command with the result. */
export async function answerRunnerCommand(
  { opts, runners }: MasterCore,
  client: RunnerCall['client'],
  load: Dict,
): Promise<Dict> {
  const [name, sender] = [textAt(load, 'fun') ?? '', textAt(load, 'user')];
  const user = sender && !sender.startsWith('sudo_') ? sender : (textAt(opts, 'user') ?? 'root');
  // Salt's runner client wraps the arguments once more.
  const low = client === 'runner' ? (dictAt(load, 'kwarg') ?? new Dict()) : load;
  const { jid, tag, finished } = runners.start({ client, name, user, ...argumentsOf(low, client) });
  if (client === 'runner') return dict({ tag, jid });
  const { value, success } = await finished;
  return dict({ tag, data: { fun: `wheel.${name}`, jid, tag, user, return: value, success } });
}

/** Arguments come under `arg` and `kwarg`, or as further keys beside them. */
function argumentsOf(low: Dict, client: RunnerCall['client']): Pick<RunnerCall, 'args' | 'kwargs'> {
  const { args, kwargs } = splitArguments(listAt(low, 'arg') ?? []);
  const reserved = client === 'wheel' ? ENVELOPE : ['arg', 'kwarg'];
  const loose = [...low].filter(([key]) => !reserved.includes(str(key)) && !str(key).startsWith('__'));
  return { args, kwargs: kwargs.update(loose).update(dictAt(low, 'kwarg') ?? []) };
}
