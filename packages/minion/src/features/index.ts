import type { Feature } from '../core.ts';
import { refreshGrainsRegularly } from './grains-refresh.ts';

export const FEATURES: readonly Feature[] = [refreshGrainsRegularly];
