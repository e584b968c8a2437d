import { type Context, defineState, failed, param, succeeded } from '@brine/plugin';
import { compareText, Dict, dict } from '@brine/values';
import { guarded, type Step } from '../../file/define.ts';
import { inventoryOf } from '../inventory.ts';
import { withManagerParams } from '../params.ts';
import { withoutProvider } from '../providers.ts';
import { removalTargets, removePackages } from '../remove.ts';
import { isEmptyList, type Selection, type Wanted, wantedPackages } from '../targets.ts';
import { aggregate, reporting } from './shared.ts';

function describeAbsent(context: Context, wanted: Wanted, purge: boolean): string {
  if (purge) return 'None of the targeted packages are installed or partially installed';
  const hasOtherVersion = [...wanted.keys()].some((name) => inventoryOf(context).installed.has(name));
  return `All specified packages${hasOtherVersion ? ' (matching specified versions)' : ''} are already absent`;
}

function planRemoval(context: Context, args: Selection, purge: boolean): Step {
  const [verb, done] = purge ? ['purge', 'purged'] : ['remove', 'removed'];
  const wanted: Wanted = isEmptyList(args.pkgs) ? new Map() : wantedPackages(context, args);
  const matching = (entry: [string, string | null]): string[] =>
    removalTargets(context, entry, purge, args).map(({ name }) => name);
  const present = (): string[] => [...new Set([...wanted].flatMap(matching))].sort(compareText);
  const targets = present();
  if (targets.length === 0) return succeeded(describeAbsent(context, wanted, purge));
  const absent = [...wanted].flatMap((entry) => (matching(entry).length > 0 ? [] : entry[0])).sort(compareText);
  return {
    comment: `The following packages will be ${done}: ${targets.join(', ')}.`,
    changes: new Dict(targets.map((name) => [name, dict({ new: done, old: '' })])),
    apply: () =>
      reporting(`${purge ? 'purging' : 'removing'} package(s)`, () => {
        const changes = removePackages(context, wanted, purge, args);
        const left = present();
        if (left.length > 0) return failed(`The following packages failed to ${verb}: ${left.join(', ')}.`, changes);
        if (absent.length === 0) return succeeded(`All targeted packages were ${done}.`, changes);
        const needless = `The following packages were not installed: ${absent.join(', ')}`;
        return succeeded(`${needless} The following packages were ${done}: ${targets.join(', ')}.`, changes);
      }),
  };
}

function defineRemoval(name: string, purge: boolean, doc: string) {
  const plan = (context: Context, args: Selection): Step => guarded(() => planRemoval(context, args, purge));
  return defineState({
    name,
    doc,
    unavailable: withoutProvider,
    params: withManagerParams({
      name: param.text(),
      version: param.text(null),
      pkgs: param.value(null),
      normalize: param.flag(true),
      ignore_epoch: param.flag(null),
    }),
    plan,
    onWatch: plan,
    aggregate,
  });
}

export const removalStates = [
  defineRemoval(
    'pkg.removed',
    false,
    'Keeps `name` or the list `pkgs` off the host; with a version, only that version.',
  ),
  defineRemoval('pkg.purged', true, 'As `pkg.removed`, but with apt also deletes their configuration files.'),
];
