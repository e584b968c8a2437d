import { openPlanningBrine } from '../../../test/support/cases/brine.ts';
import { replayCases } from '../../../test/support/cases/replay.ts';
import { runCase } from '../../../test/support/cases/run.ts';

replayCases('fixtures/cases', (group, testCase) => runCase(group, testCase, openPlanningBrine));
