import type { Feature } from '../core.ts';
import { minionCache } from './minion-cache.ts';
import { reactToEvents } from './reactor/feature.ts';
import { followWithReturners } from './returners.ts';

export const FEATURES: readonly Feature[] = [minionCache, followWithReturners, reactToEvents];
