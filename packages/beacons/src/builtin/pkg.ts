import type { Context } from '@brine/plugin';
import { dict, listAt, truthy, type Value } from '@brine/values';
import type { WorkerBeacon } from '../beacon.ts';
import { strayKeys } from '../entry.ts';

function inspect(context: Context, name: Value, refresh: boolean): { version: Value; status: string } {
  const installed = context.call('pkg.version', [name]);
  if (!truthy(installed)) return { version: null, status: 'not-installed' };
  const newer = context.call('pkg.latest_version', [name], dict({ refresh }));
  return truthy(newer) ? { version: newer, status: 'upgrade' } : { version: installed, status: 'installed' };
}

export const pkg: WorkerBeacon = {
  takesBaseline: true,
  fault: (settings) => (listAt(settings, 'pkgs') ? undefined : 'Configuration for pkg beacon requires list of pkgs.'),
  warnings: (settings) => strayKeys(settings, 'pkgs', 'refresh'),
  poll(context, { items, settings }, memory) {
    let refresh = truthy(settings.get('refresh'));
    return items
      .flatMap((item) => listAt(item, 'pkgs') ?? [])
      .flatMap((name) => {
        const [before, now] = [memory.get(name), inspect(context, name, refresh)];
        // The indexes are fetched for the first package that is installed.
        refresh &&= now.version === null;
        memory.set(name, now.status);
        return before === undefined || before === now.status ? [] : [dict({ pkg: name, ...now })];
      });
  },
};
