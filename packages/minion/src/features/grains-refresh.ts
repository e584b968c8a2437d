import { equals, numberAt } from '@brine/values';
import type { MinionCore } from '../core.ts';

/** `grains_refresh_every`. */
export function refreshGrainsRegularly({ opts, workshop, cleanups, inBackground }: MinionCore): void {
  const minutes = Math.abs(numberAt(opts, 'grains_refresh_every') ?? 0);
  if (minutes === 0) return;
  const refresh = async (): Promise<void> => {
    const before = workshop.data.grains;
    if (!equals(before, await workshop.refreshGrains())) await workshop.refreshPillar();
  };
  const timer = setInterval(() => inBackground('refresh grains', refresh()), minutes * 60_000);
  cleanups.add(() => clearInterval(timer));
}
