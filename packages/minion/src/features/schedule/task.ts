import type { Context } from '@brine/plugin';
import { asPyError, blackoutError, findFunction } from '@brine/runtime';
import { failedRun } from '@brine/schedule';
import { type Dict, dict, str, type Value } from '@brine/values';

/** The worker's half of a scheduled job. Unlike a published one, it has succeeded whenever its function returns. */
export function runScheduled(context: Context, args: Value[], kwargs: Dict): Dict {
  const name = str(context.job.publication.get('fun') ?? null);
  const result = dict({ pid: process.pid });
  try {
    const refusal = blackoutError(context, name);
    if (refusal) throw refusal;
    const found = findFunction(context, name);
    const value = found.invoke(context, args, kwargs);
    return result.update(dict({ return: value, retcode: context.job.retcode, success: true, out: found.outputter }));
  } catch (error) {
    const { message } = asPyError(error);
    const isMissing = message.startsWith(`'${name}' is not available`);
    return result.update(failedRun(isMissing ? message : `Unhandled exception running ${name}: ${message}`));
  }
}
