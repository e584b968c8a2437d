import { sdbFunctions } from '@brine/config';
import { naclFunctions } from '@brine/render';
import { batchRunners } from './batch.ts';
import { cacheRunners } from './cache.ts';
import { bankRunners } from './cache-banks.ts';
import { exportGrains } from './check/grains-files.ts';
import { checkTrees } from './check/runner.ts';
import { clusterRunners } from './cluster.ts';
import type { AnyRunner } from './context.ts';
import { docRunners } from './doc.ts';
import { driftReport } from './drift.ts';
import { fileserverRunners } from './fileserver.ts';
import { gitRunners } from './git.ts';
import { jobFailures } from './health/failures.ts';
import { healthRunners } from './health/runners.ts';
import { instantRunners } from './instant.ts';
import { jobRunners } from './jobs.ts';
import { manageRunners } from './manage.ts';
import { checkRunner } from './migrate/check.ts';
import { importJobs } from './migrate/jobs.ts';
import { mineRunners } from './mine.ts';
import { orchestrationRunners } from './orchestrate.ts';
import { pillarRunners } from './pillar.ts';
import { connectedMinions, presenceRunners } from './presence.ts';
import { reactorRunners } from './reactor.ts';
import { saltRunners } from './salt.ts';
import { saltutilRunners } from './saltutil.ts';
import { stateRunners } from './state.ts';
import { storeRunners } from './store.ts';
import { surveyRunners } from './survey.ts';
import { testRunners } from './test.ts';
import { configFunctions } from './wheel/config.ts';
import { keyFunctions } from './wheel/key.ts';
import { keyPairFunctions } from './wheel/key-pairs.ts';
import { rootsFunctions } from './wheel/roots.ts';

export const runners: readonly AnyRunner[] = [
  ...batchRunners,
  ...cacheRunners,
  ...bankRunners,
  checkTrees,
  exportGrains,
  ...clusterRunners,
  ...docRunners({ runner: () => runners, wheel: () => wheelFunctions }),
  driftReport,
  ...instantRunners,
  ...fileserverRunners,
  ...healthRunners,
  ...gitRunners,
  ...jobRunners,
  jobFailures,
  ...manageRunners,
  checkRunner({ runner: () => runners, wheel: () => wheelFunctions }),
  importJobs,
  ...mineRunners,
  ...reactorRunners,
  ...stateRunners,
  ...orchestrationRunners,
  ...pillarRunners,
  ...presenceRunners,
  ...saltRunners,
  ...saltutilRunners,
  ...naclFunctions,
  ...sdbFunctions,
  ...storeRunners,
  ...surveyRunners,
  ...testRunners,
];

export const wheelFunctions: readonly AnyRunner[] = [
  ...keyFunctions,
  ...keyPairFunctions,
  ...configFunctions,
  ...rootsFunctions,
  connectedMinions,
];
