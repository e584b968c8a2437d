import { serveEventWatchers } from '@brine/events';
import type { Feature } from '../core.ts';
import { runBeacons } from './beacons.ts';
import { runEngines } from './engines.ts';
import { serveEnvironment } from './environment.ts';
import { refreshGrainsRegularly } from './grains-refresh.ts';
import { adoptOrphans } from './orphans.ts';
import { serveOwnBus } from './own-bus.ts';
import { relayProgress } from './progress.ts';
import { reactToEvents } from './reactor.ts';
import { resumeReturners } from './returners.ts';
import { runSchedule } from './schedule/feature.ts';
import { applyStartupStates } from './startup-states.ts';

export const FEATURES: readonly Feature[] = [
  adoptOrphans,
  resumeReturners,
  refreshGrainsRegularly,
  serveEnvironment,
  serveOwnBus,
  serveEventWatchers,
  relayProgress,
  reactToEvents,
  runBeacons,
  applyStartupStates,
  runSchedule,
  runEngines,
];
