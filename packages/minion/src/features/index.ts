import type { Feature } from '../core.ts';
import { serveEnvironment } from './environment.ts';
import { refreshGrainsRegularly } from './grains-refresh.ts';
import { resumeReturners } from './returners.ts';

export const FEATURES: readonly Feature[] = [resumeReturners, refreshGrainsRegularly, serveEnvironment];
