import { once } from 'node:events';
import { loadMasterConfig } from '@brine/config';
import { startMaster, startWhenDatabaseAnswers } from '@brine/master';
import { truthy } from '@brine/values';
import { runDaemon } from '../daemon/run.ts';

runDaemon({
  name: 'salt-master',
  summary: 'Runs the master, which publishes jobs to minions and serves their files and pillar.',
  loadConfig: loadMasterConfig,
  async serve(opts, log, stop, onStarted) {
    // With -d, whoever started it is waiting to hear how that went.
    const master = await (truthy(opts.get('daemon'))
      ? startMaster(opts, log)
      : startWhenDatabaseAnswers(opts, log, stop));
    if (!master) return;
    log.info('The master is ready');
    onStarted();
    if (!stop.aborted) await once(stop, 'abort');
    await master.stop();
  },
});
