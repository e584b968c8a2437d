import { Registry } from '@brine/plugin';
import { type RunnerContext, runners } from '@brine/runner';
import { asPyError, type Daemon, refuseUnknownKeywords, type Tasks } from '@brine/runtime';
import { type Dict, dict, dictAt, didYouMean, numberAt, textsAt, type Value } from '@brine/values';

/** What a runner's worker does. Its services are in `runners/services.ts`. */
export const runnerTasks: Tasks = {
  runner(argument, daemon) {
    const [name, args, kwargs] = argument as [string, Value[], Dict];
    const registry = new Registry(runners);
    const runner = registry.get(name);
    if (!runner)
      return dict({ return: `'${name}' is not available.${didYouMean(name, registry.names())}`, misused: true });
    let flagged = false;
    try {
      refuseUnknownKeywords(runner, kwargs);
      const value = runner.invoke(
        contextOf(daemon, () => (flagged = true)),
        args,
        kwargs,
      );
      return dict({ return: value, flagged });
    } catch (thrown) {
      const { kind, message } = asPyError(thrown);
      if (kind === 'TypeError')
        return dict({ return: `\nPassed invalid arguments: ${message}\n\nUsage:\n${runner.doc}`, misused: true });
      if (kind === 'SaltInvocationError') return dict({ return: message, misused: true });
      throw thrown;
    }
  },
};

function contextOf(daemon: Daemon, flagProblem: () => void): RunnerContext {
  return {
    opts: daemon.setup as Dict,
    publisher: {
      run(job) {
        const [returns, silent] = daemon.call('publish', dict({ ...job })) as [Dict, string[]];
        return { returns, silent };
      },
    },
    history: {
      list: () => daemon.call('listJobs') as Dict,
      find(jid) {
        const job = daemon.call('findJob', jid) as Dict | null;
        if (!job) return undefined;
        const [load, returns] = [dictAt(job, 'load') as Dict, dictAt(job, 'returns') as Dict];
        return { load, returns, minions: textsAt(job, 'minions'), endedAt: numberAt(job, 'endedAt') };
      },
    },
    nextEvent(sockDir) {
      const [tag, data] = daemon.call('nextEvent', sockDir) as [string, Dict];
      return { tag, data };
    },
    deleteKey: (id) => void daemon.call('deleteKey', id),
    print: (line) => daemon.call('print', line) === true,
    warn: (message) => daemon.log.warning(message),
    flagProblem,
  };
}
