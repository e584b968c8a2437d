import type { Feature } from '../core.ts';
import { serveMine } from './mine/feature.ts';
import { minionCache } from './minion-cache.ts';
import { reactToEvents } from './reactor/feature.ts';
import { followWithReturners } from './returners.ts';

export const FEATURES: readonly Feature[] = [minionCache, serveMine, followWithReturners, reactToEvents];
