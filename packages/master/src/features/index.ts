import type { Feature } from '../core.ts';
import { serveDeliveries } from './deliveries.ts';
import { watchDrift } from './drift.ts';
import { runEngines } from './engines.ts';
import { fetchGitRemotes } from './git.ts';
import { watchHealth } from './health.ts';
import { serveMine } from './mine/feature.ts';
import { minionCache } from './minion-cache.ts';
import { servePeers } from './peers.ts';
import { serveProgress } from './progress.ts';
import { reactToEvents } from './reactor/feature.ts';
import { followWithReturners } from './returners.ts';
import { runSchedule } from './schedule.ts';
import { watchStore } from './store-faults.ts';
import { serveSyndics } from './syndics/feature.ts';

export const FEATURES: readonly Feature[] = [
  watchHealth,
  watchStore,
  serveDeliveries,
  fetchGitRemotes,
  minionCache,
  serveProgress,
  watchDrift,
  serveMine,
  servePeers,
  serveSyndics,
  followWithReturners,
  reactToEvents,
  runSchedule,
  runEngines,
];
