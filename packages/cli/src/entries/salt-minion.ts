import { loadMinionConfig } from '@brine/config';
import { runMinion } from '@brine/minion';
import { runDaemon } from '../daemon/run.ts';

runDaemon({
  name: 'salt-minion',
  summary: 'Runs the minion, which takes jobs from a master.',
  loadConfig: loadMinionConfig,
  serve: runMinion,
});
