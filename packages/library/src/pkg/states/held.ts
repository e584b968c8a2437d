import { type Context, defineState, param, succeeded } from '@brine/plugin';
import { guarded, type Step } from '../../file/define.ts';
import { applyHolds, byPackage, heldPackages, planHolds } from '../holds.ts';
import { withManagerParams } from '../params.ts';
import { withoutProvider } from '../providers.ts';
import { isEmptyList, type Selection, type Wanted, wantedPackages } from '../targets.ts';

// A hold is at whatever version is installed: as in Salt, `version` shows only in the comment of a dry run.
const SELECTION_PARAMS = { name: param.text(), version: param.text(null), pkgs: param.value(null) };

function selected(context: Context, args: Selection): Wanted {
  return isEmptyList(args.pkgs) ? new Map() : wantedPackages(context, args);
}

function planChanges(context: Context, toHold: Wanted, toRelease: readonly string[]): Step {
  if (toHold.size + toRelease.length === 0) return succeeded('No changes made');
  const labels = [...toHold].map(([name, version]) => (version ? `${name} (version = ${version})` : name));
  const lines = [
    ...labels.map((label) => `The following package would be held: ${label}`),
    ...toRelease.map((name) => `The following package would be unheld: ${name}`),
  ];
  const change = (names: readonly string[], held: boolean) =>
    names.length > 0 ? applyHolds(context, planHolds(context, names, held), held) : [];
  return {
    comment: lines.join('\n'),
    apply() {
      const [holds, releases] = [change([...toHold.keys()], true), change(toRelease, false)];
      const comments = [
        ...holds.map(({ name, result }) => `Package ${name} ${result ? 'is now being held' : 'was not held'}`),
        ...releases.map(({ comment }) => comment),
      ];
      const reports = [...holds, ...releases];
      return {
        result: reports.every(({ result }) => result),
        comment: comments.join('\n'),
        changes: byPackage(reports),
      };
    },
  };
}

const held = defineState({
  name: 'pkg.held',
  doc: 'Keeps packages held at the version that is installed. With `replace`, releases every other package.',
  unavailable: withoutProvider,
  params: withManagerParams({ ...SELECTION_PARAMS, replace: param.flag(false) }),
  plan: (context, args) =>
    guarded(() => {
      const wanted = selected(context, args);
      if (wanted.size === 0 && !args.replace) return succeeded('No packages to be held provided');
      const current = heldPackages(context);
      const others = args.replace ? current.filter((name) => !wanted.has(name)) : [];
      return planChanges(context, new Map([...wanted].filter(([name]) => !current.includes(name))), others);
    }),
});

const unheld = defineState({
  name: 'pkg.unheld',
  doc: 'Keeps packages, or with `all` every package, free to change version.',
  unavailable: withoutProvider,
  params: withManagerParams({ ...SELECTION_PARAMS, all: param.flag(false) }),
  plan: (context, args) =>
    guarded(() => {
      const wanted = selected(context, args);
      if (wanted.size === 0 && !args.all) return succeeded('No packages to be unheld provided');
      const releases = heldPackages(context).filter((name) => args.all || wanted.has(name));
      return planChanges(context, new Map(), releases);
    }),
});

export const holdStates = [held, unheld];
