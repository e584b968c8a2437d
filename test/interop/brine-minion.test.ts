import { describe } from 'vitest';
import { fleetScenario } from '../support/mixed-fleet.ts';

for (const release of ['3008', '3006'] as const) {
  describe(`Brine's minions under Salt ${release}`, () =>
    fleetScenario(release, ['brine', 'brine'], { loop_interval: 1 }));
}
