import type { Counters, Logger } from '@brine/host';
import type { Dict } from '@brine/values';

export interface SyndicScope {
  /** Those of a minion of the upper masters. */
  readonly opts: Dict;
  /** Those of the master on this host. */
  readonly below: Dict;
  readonly log: Logger;
  readonly counters: Counters;
  readonly signal: AbortSignal;
}
