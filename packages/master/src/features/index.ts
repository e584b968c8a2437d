import type { Feature } from '../core.ts';
import { followWithReturners } from './returners.ts';

export const FEATURES: readonly Feature[] = [followWithReturners];
