import type { EauthClient } from '@brine/client';
import type { Cleanups, Counters, Logger } from '@brine/host';
import type { Dict } from '@brine/values';
import type { FastifyInstance } from 'fastify';
import type { EventHub } from './event-hub.ts';
import type { Sessions } from './sessions.ts';
import type { Settings } from './settings.ts';

/** What every route works with. */
export interface Api {
  readonly opts: Dict;
  readonly log: Logger;
  readonly counters: Counters;
  readonly cleanups: Cleanups;
  readonly settings: Settings;
  readonly master: EauthClient;
  readonly events: EventHub;
  readonly sessions: Sessions;
}

/** Adds some routes. Their paths are below `root_prefix`. */
export type Routes = (app: FastifyInstance, api: Api) => void;
