import { describe } from 'vitest';
import { fleetScenario } from '../support/mixed-fleet.ts';

describe('a fleet of Brine', () => fleetScenario('brine', ['brine', 'brine']));
