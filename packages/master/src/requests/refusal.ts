import { type Dict, dict, textAt } from '@brine/values';

/** A request that is answered with `bad load`. The reason goes to the log, never to the sender. */
export class Refusal extends Error {
  /** Expected after a restart or a key's removal, and no cause for a warning. */
  readonly isRoutine: boolean;
  constructor(reason: string, kind?: 'routine') {
    super(reason);
    this.isRoutine = kind === 'routine';
  }
}

/** The answer to a clear command that was not carried out. `name` is one of Salt's exceptions. */
export function failure(name: string, message: string): Dict {
  return dict({ error: { name, message } });
}

export function nonceOf(load: Dict): string {
  const nonce = textAt(load, 'nonce') ?? '';
  if (!/^[0-9a-f]{32}$/i.test(nonce)) throw new Refusal('it has no valid nonce');
  return nonce;
}
