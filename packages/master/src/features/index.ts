import type { Feature } from '../core.ts';

export const FEATURES: readonly Feature[] = [];
