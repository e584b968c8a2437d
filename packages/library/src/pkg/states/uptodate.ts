import { defineState, failed, param, succeeded } from '@brine/plugin';
import { Dict, dict } from '@brine/values';
import { guarded } from '../../file/define.ts';
import { inventoryOf } from '../inventory.ts';
import { withManagerParams } from '../params.ts';
import { providerOf, withoutProvider } from '../providers.ts';
import { refreshIndexes } from '../refresh.ts';
import { upgradePackages } from '../upgrade.ts';
import { reporting } from './shared.ts';

export const uptodate = defineState({
  name: 'pkg.uptodate',
  doc: 'Keeps every installed package, or only those in `pkgs`, at its newest version.',
  unavailable: withoutProvider,
  params: withManagerParams({ name: param.text(), refresh: param.value(false), pkgs: param.texts(null) }),
  plan: (context, args) =>
    guarded(() => {
      const { refresh, pkgs } = args;
      if (typeof refresh !== 'boolean') return failed('refresh must be either True or False');
      if (refresh) refreshIndexes(context, args);
      // Named packages are upgraded even if that takes new dependencies.
      const all = providerOf(context).upgrades(context, pkgs ? { ...args, dist_upgrade: true } : args);
      const upgrades = [...all].filter(([name]) => pkgs?.includes(name) ?? true);
      if (upgrades.length === 0) return succeeded('System is already up-to-date');
      const { installed } = inventoryOf(context);
      const change = (name: string, version: string): Dict =>
        dict({ new: version, old: installed.get(name)?.join() ?? '' });
      return {
        comment: 'System update will be performed',
        changes: new Dict(upgrades.map(([name, version]) => [name, change(name, version)])),
        apply: () =>
          reporting('updating packages', () => {
            const names = pkgs ? upgrades.map(([name]) => name) : [];
            const changes = upgradePackages(context, names, args);
            const stuck = names.filter((name) => !changes.has(name));
            if (stuck.length === 0) return succeeded('Upgrade ran successfully', changes);
            return failed(`The following package(s) failed to update: ${stuck.join(', ')}`, changes);
          }),
      };
    }),
});
