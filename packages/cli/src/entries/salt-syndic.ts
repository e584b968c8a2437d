import { loadSyndicConfig } from '@brine/config';
import { runSyndic } from '@brine/minion';
import { Dict } from '@brine/values';
import { runDaemon } from '../daemon/run.ts';

let below = new Dict();

runDaemon({
  name: 'salt-syndic',
  summary: "Runs the syndic, which passes a higher master's jobs to the master on this host, and their returns back.",
  loadConfig(request) {
    const config = loadSyndicConfig(request);
    below = config.below;
    return config;
  },
  serve: (opts, log, signal, onStarted) => runSyndic({ opts, below, log, signal }, onStarted),
});
