import { once } from 'node:events';
import { loadMasterConfig } from '@brine/config';
import { awaitDatabase, startMaster } from '@brine/master';
import { truthy } from '@brine/values';
import { runDaemon } from '../daemon/run.ts';

runDaemon({
  name: 'salt-master',
  summary: 'Runs the master, which publishes jobs to minions and serves their files and pillar.',
  loadConfig: loadMasterConfig,
  async serve(opts, log, stop, onStarted) {
    // With -d, whoever started it is waiting to hear how that went.
    if (!truthy(opts.get('daemon')) && !(await awaitDatabase(opts, log, stop))) return;
    const master = await startMaster(opts, log);
    log.info('The master is ready');
    onStarted();
    if (!stop.aborted) await once(stop, 'abort');
    await master.stop();
  },
});
