import { once } from 'node:events';
import { setFlagsFromString } from 'node:v8';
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
    // On a host with much memory, V8 lets garbage reach three times the live heap, which is large for a large fleet.
    setFlagsFromString('--heap-growing-percent=150');
    log.info('The master is ready');
    onStarted();
    if (!stop.aborted) await once(stop, 'abort');
    await master.stop();
  },
});
