import { once } from 'node:events';
import { startApi } from '@brine/api';
import { loadApiConfig } from '@brine/config';
import { runDaemon } from '../daemon/run.ts';

runDaemon({
  name: 'salt-api',
  summary: "Serves the REST API and the console, beside a master and with the master's config.",
  loadConfig: loadApiConfig,
  async serve(opts, log, stop, onStarted) {
    const api = await startApi(opts, log);
    log.info(`salt-api is ready at ${api.url}`);
    onStarted();
    if (!stop.aborted) await once(stop, 'abort');
    await api.stop();
  },
});
