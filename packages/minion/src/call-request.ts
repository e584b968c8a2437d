import type { Call } from '@brine/runtime';
import { Dict, dictAt, listAt, textAt } from '@brine/values';

export type CallRequest = Omit<Call, 'data' | 'log'>;

/** Reads a call that came from another process. */
export function readCall(fields: Dict): CallRequest {
  return {
    name: textAt(fields, 'name') ?? '',
    args: listAt(fields, 'args') ?? [],
    kwargs: dictAt(fields, 'kwargs') ?? new Dict(),
    details: { metadata: dictAt(fields, 'details')?.get('metadata') },
    parent: dictAt(fields, 'parent'),
  };
}
