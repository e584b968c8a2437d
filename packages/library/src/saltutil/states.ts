import { defineState, failed, param, succeeded } from '@brine/plugin';
import { Dict, PyError, truthy, type Value } from '@brine/values';
import { KINDS } from './sync.ts';

function syncState(kind: string) {
  const fun = `saltutil.sync_${kind}`;
  const report = (copied: Value) => {
    const byKind = copied instanceof Dict ? copied : new Dict([[kind, copied]]);
    const changes = new Dict([...byKind].filter(([, names]) => truthy(names)));
    if (changes.size === 0) return succeeded('No updates to sync');
    return succeeded(kind === 'all' ? 'Sync performed' : `Updated ${kind}.`, changes);
  };
  return defineState({
    name: fun,
    aliases: kind === 'output' ? ['saltutil.sync_outputters'] : [],
    doc: `Calls the function \`${fun}\` with its keyword arguments, and reports what is new.`,
    params: { name: param.value(), kwargs: param.keywords() },
    plan: (context, { kwargs }) => ({
      comment: `${fun} would have been run`,
      apply() {
        try {
          return report(context.call(fun, [], kwargs));
        } catch (error) {
          if (!(error instanceof PyError)) throw error;
          return failed(`Failed to run sync_${kind}: ${error.message}`);
        }
      },
    }),
  });
}

export const syncStates = ['all', ...KINDS].map(syncState);
