import { describe } from 'vitest';
import { fleetScenario } from '../support/mixed-fleet.ts';

describe("Brine's master with Salt's minions", () => fleetScenario('brine', ['3008', '3006', 'brine', '3008']));
