import type { Feature } from '../core.ts';
import { refreshGrainsRegularly } from './grains-refresh.ts';
import { resumeReturners } from './returners.ts';

export const FEATURES: readonly Feature[] = [resumeReturners, refreshGrainsRegularly];
