import { openBrine } from '../support/cases/brine.ts';
import { replayCases } from '../support/cases/replay.ts';
import { runCase } from '../support/cases/run.ts';

// These need Python, which `npm test` may not.
replayCases('fixtures/extensions', (group, testCase) => runCase(group, testCase, openBrine));
