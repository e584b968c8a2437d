import { DateTime, Dict, dict, dictAt, sequenceItems, truthy, type Value } from '@brine/values';
import { given } from './fields.ts';
import type { Run } from './job.ts';

// A scheduled job's return, which is alike on a master and on a minion.

/** Its keys before the function runs. */
export function describeRun({ name, fun, args, kwargs, settings }: Run, id: Value, jid: string): Dict {
  const metadata = dictAt(settings, 'metadata')?.copy().update(timeStamps());
  return dict({ id, fun, fun_args: kwargs ? [...args, kwargs] : args, schedule: name, jid, metadata });
}

function timeStamps(): Dict {
  const minutes = -new Date().getTimezoneOffset();
  const digits = Math.floor(Math.abs(minutes) / 60) * 100 + (Math.abs(minutes) % 60);
  return dict({
    _TOS: `${minutes < 0 ? '-' : '+'}${String(digits).padStart(4, '0')}`,
    _TS: DateTime.now().strftime('%c'),
    _TT: DateTime.now('utc').strftime('%Y %B %d %a %H %m'),
  });
}

/** Its keys when the function could not run, or raised an error. */
export function failedRun(message: string): Dict {
  return dict({ return: message, success: false, retcode: 254 });
}

/** The job's returners and those of `schedule_returner`, under the keys that a published job has for them. */
export function returnersOf({ settings }: Run, general: Value | undefined): Dict {
  const names = [given(settings, 'returner'), general].flatMap((value) =>
    truthy(value) ? (sequenceItems(value) ?? [value ?? null]) : [],
  );
  const [ret_config, ret_kwargs] = [given(settings, 'return_config'), given(settings, 'return_kwargs')];
  return dict({ ret: [...new Set(names)], ret_config, ret_kwargs });
}

/** What the master is told; undefined under `return_job: False`. A return that went to a returner keeps its jid. */
export function reportForMaster({ settings }: Run, result: Dict, hasReturner: boolean): Dict | undefined {
  const wish = given(settings, 'return_job') ?? true;
  if (!truthy(wish)) return undefined;
  return hasReturner ? result : new Dict(result).set('jid', wish === 'nocache' ? wish : 'req');
}
