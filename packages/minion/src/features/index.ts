import type { Feature } from '../core.ts';
import { runBeacons } from './beacons.ts';
import { serveEnvironment } from './environment.ts';
import { serveEventWatchers } from './event-watch.ts';
import { refreshGrainsRegularly } from './grains-refresh.ts';
import { adoptOrphans } from './orphans.ts';
import { serveOwnBus } from './own-bus.ts';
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
  reactToEvents,
  runBeacons,
  applyStartupStates,
  runSchedule,
];
