import { type Dict, textAt } from '@brine/values';

/** A request that is answered with `bad load`. The reason goes to the log, never to the sender. */
export class Refusal extends Error {
  /** Expected after a restart or a key's removal, and no cause for a warning. */
  readonly isRoutine: boolean;
  constructor(reason: string, kind?: 'routine') {
    super(reason);
    this.isRoutine = kind === 'routine';
  }
}

export function nonceOf(load: Dict): string {
  const nonce = textAt(load, 'nonce') ?? '';
  if (!/^[0-9a-f]{32}$/i.test(nonce)) throw new Refusal('it has no valid nonce');
  return nonce;
}
