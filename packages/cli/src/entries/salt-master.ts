import { once } from 'node:events';
import { loadMasterConfig } from '@brine/config';
import { startMaster } from '@brine/master';
import { runDaemon } from '../daemon/run.ts';

runDaemon({
  name: 'salt-master',
  summary: 'Runs the master, which publishes jobs to minions and serves their files and pillar.',
  loadConfig: loadMasterConfig,
  async serve(opts, log, stop, onStarted) {
    const master = await startMaster(opts, log);
    log.info('The master is ready');
    onStarted();
    if (!stop.aborted) await once(stop, 'abort');
    await master.stop();
  },
});
