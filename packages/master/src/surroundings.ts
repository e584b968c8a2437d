import type { EventBus } from '@brine/events';
import type { Counters, Logger } from '@brine/host';
import type { Dict } from '@brine/values';
import type { Activity } from './activity.ts';

/** What every part of the master works with. */
export interface Surroundings {
  readonly opts: Dict;
  readonly log: Logger;
  readonly counters: Counters;
  readonly bus: Pick<EventBus, 'fire'>;
}

/** For the parts that tell the features what they see. */
export interface Observed extends Surroundings {
  readonly activity: Activity;
}
