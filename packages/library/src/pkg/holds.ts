import { type Context, defineFunction, InvocationError, param } from '@brine/plugin';
import { Dict, dict, truthy } from '@brine/values';
import { withManagerParams } from './params.ts';
import { providerOf, withoutProvider } from './providers.ts';
import { wantedPackages } from './targets.ts';

export type HoldReport = {
  readonly name: string;
  readonly changes: Dict;
  /** Null when there is a change to make, and this was only a look. */
  readonly result: boolean | null;
  readonly comment: string;
};

export function heldPackages(context: Context): string[] {
  const { holds } = providerOf(context);
  const reason = holds.unavailable?.(context);
  if (reason) throw new InvocationError(reason);
  return holds.list(context);
}

/** Says what holding or releasing these packages would take. */
export function planHolds(context: Context, names: Iterable<string>, held: boolean): HoldReport[] {
  const { wording } = providerOf(context).holds;
  const current = heldPackages(context);
  const [needless, planned] = held
    ? ['is already set to be held', 'is set to be held']
    : [wording.needless, wording.planned];
  return [...names].map((name) =>
    current.includes(name) === held ? report(name, true, needless) : report(name, null, planned),
  );
}

export function applyHolds(context: Context, planned: readonly HoldReport[], held: boolean): HoldReport[] {
  const { holds } = providerOf(context);
  return planned.map((each) => {
    if (each.result) return each;
    const change = holds.set(context, each.name, held);
    if (!change) return report(each.name, false, `was unable to be ${held ? 'held' : 'unheld'}`);
    return report(each.name, true, held ? 'is now being held' : holds.wording.done, dict(change));
  });
}

function report(name: string, result: boolean | null, ending: string, changes = new Dict()): HoldReport {
  return { name, changes, result, comment: `Package ${name} ${ending}.` };
}

export function byPackage(reports: readonly HoldReport[]): Dict {
  return new Dict(reports.map((each) => [each.name, dict(each)]));
}

function defineHolder(name: string, held: boolean, doc: string) {
  return defineFunction({
    name,
    doc,
    unavailable: withoutProvider,
    params: withManagerParams({ name: param.text(null), pkgs: param.value(null), sources: param.value(null) }),
    run(context, args) {
      const lists = [args.pkgs, args.sources].filter(truthy).length;
      if (lists === 2) throw new InvocationError('Only one of pkgs or sources can be specified.');
      if (lists === 0 && !args.name) throw new InvocationError('One of name, pkgs, or sources must be specified.');
      const planned = planHolds(context, wantedPackages(context, args).keys(), held);
      return byPackage(truthy(context.opts.get('test')) ? planned : applyHolds(context, planned, held));
    },
  });
}

export const holdFunctions = [
  defineHolder(
    'pkg.hold',
    true,
    'Keeps packages at their present version. With dnf this needs the versionlock plug-in.',
  ),
  defineHolder('pkg.unhold', false, 'Lets held packages change again.'),
];
