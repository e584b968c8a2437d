import { errorMessage } from '@brine/host';
import { compareText, Dict, str, textAt } from '@brine/values';
import type { JobHistory, RunnerContext } from './context.ts';

export type JobSource = Pick<JobHistory, 'list' | 'find'>;

/** Salt's name for the master's own store. */
const OWN = 'local_cache';

/** The job cache that Salt would read. */
export function sourceName({ opts }: RunnerContext, chosen: string | null): string {
  return chosen || textAt(opts, 'ext_job_cache') || textAt(opts, 'master_job_cache') || OWN;
}

/**
 * The job cache that the user chose, and it alone. Otherwise the master's own store, which is never behind, and then the
 * configured cache, which also has the jobs of other masters and of Salt.
 */
export function jobSource(context: RunnerContext, chosen: string | null): JobSource {
  const [{ history }, name] = [context, sourceName(context, chosen)];
  if (name === OWN) return history;
  const outside = outsideSource(history, name);
  if (chosen) return outside;
  const ifReachable = <T>(read: () => T): T | undefined => {
    try {
      return read();
    } catch (error) {
      context.warn(`Only this master's own jobs were searched, since ${name} failed: ${errorMessage(error)}`);
      context.flagProblem();
      return undefined;
    }
  };
  return {
    find: (jid) => history.find(jid) ?? ifReachable(() => outside.find(jid)),
    list: () => byJid((ifReachable(outside.list) ?? new Dict()).update(history.list())),
  };
}

function outsideSource(history: JobHistory, name: string): JobSource {
  return {
    list: () => byJid(history.query(name, 'get_jids', '')),
    find(jid) {
      const [load, returns] = [history.query(name, 'get_load', jid), history.query(name, 'get_jid', jid)];
      return load.size + returns.size > 0 ? { load, returns, minions: [], endedAt: undefined } : undefined;
    },
  };
}

function byJid(jobs: Dict): Dict {
  return new Dict([...jobs].sort(([a], [b]) => compareText(str(a), str(b))));
}
