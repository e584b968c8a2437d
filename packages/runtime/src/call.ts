import { errorCode, errorMessage, UserError } from '@brine/host';
import { acceptsKeyword, type Context, InvocationError, type Signature } from '@brine/plugin';
import { Dict, dict, numberAt, PyError, SourceError, str, textAt, textsAt, truthy, type Value } from '@brine/values';
import { findFunction } from './context.ts';

/** How a call from outside ended. */
export interface CallResult {
  readonly value: Value;
  readonly retcode: number;
  readonly success: boolean;
  readonly outputter?: string;
  /** What the function threw, under its Python name. */
  readonly error?: PyError;
}

/** Calls a function on behalf of a user, and works out its return code as Salt does. It never throws. */
export function callFunction(context: Context, name: string, args: readonly Value[], kwargs: Dict): CallResult {
  context.job.retcode = 0;
  try {
    const found = findFunction(context, name);
    refuseUnknownKeywords(found, kwargs);
    const value = found.invoke(context, args, kwargs);
    const retcode = context.job.retcode || (reportsFailure(value) ? 1 : 0);
    return { value, retcode, success: retcode === 0, outputter: found.outputter };
  } catch (thrown) {
    const error = asPyError(thrown);
    if (error.kind === INTERNAL_ERROR) context.log.error(`${name} failed unexpectedly: ${(thrown as Error).stack}`);
    return failedCall(error);
  }
}

/** Salt words this fault differently for a call from outside than for one from a template. */
export function refuseUnknownKeywords({ params }: Signature, kwargs: Dict): void {
  const unknown = [...kwargs].filter(([key]) => !acceptsKeyword(params, str(key)));
  if (unknown.length === 0) return;
  const listed = unknown.map(([key, value]) => `${str(key)}=${str(value)}`).join(', ');
  throw new InvocationError(`The following keyword arguments are not valid: ${listed}`);
}

export function failedCall(error: PyError): CallResult {
  return { value: null, retcode: 1, success: false, error };
}

function reportsFailure(value: Value): boolean {
  return value instanceof Dict && ['result', 'success'].some((key) => value.has(key) && !truthy(value.get(key)));
}

const INTERNAL_ERROR = 'InternalError';

export function asPyError(thrown: unknown): PyError {
  if (thrown instanceof PyError) return thrown;
  if (thrown instanceof SourceError) return new PyError('CommandExecutionError', thrown.describe());
  const expected = thrown instanceof UserError || /^E[A-Z]+$/.test(errorCode(thrown) ?? '');
  return new PyError(expected ? 'CommandExecutionError' : INTERNAL_ERROR, errorMessage(thrown));
}

/** The refusal of a published function while `minion_blackout` is set in pillar or grains. */
export function blackoutError(context: Context, name: string): PyError | undefined {
  const forbids = (data: Dict): boolean =>
    truthy(data.get('minion_blackout')) && !textsAt(data, 'minion_blackout_whitelist').includes(name);
  if (name === 'saltutil.refresh_pillar' || !(forbids(context.pillar) || forbids(context.grains))) return undefined;
  return new InvocationError(
    "Minion in blackout mode. Set 'minion_blackout' to False in pillar or grains to resume operations. " +
      'Only saltutil.refresh_pillar allowed in blackout mode.',
  );
}

/** For the trip between processes. */
export function resultToValue({ value, retcode, outputter, error }: CallResult): Dict {
  return dict({ value, retcode, outputter, kind: error?.kind, message: error?.message });
}

export function resultFromValue(fields: Dict): CallResult {
  const kind = textAt(fields, 'kind');
  if (kind !== undefined) return failedCall(new PyError(kind, str(fields.get('message') ?? '')));
  const retcode = numberAt(fields, 'retcode') ?? 1;
  return {
    value: fields.get('value') ?? null,
    retcode,
    success: retcode === 0,
    outputter: textAt(fields, 'outputter'),
  };
}
