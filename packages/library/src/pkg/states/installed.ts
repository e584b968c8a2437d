import { type Context, defineState, type Outcome, type Plan, param, succeeded } from '@brine/plugin';
import { Dict, dict, dictAt, str } from '@brine/values';
import { guarded } from '../../file/define.ts';
import { outline } from '../errors.ts';
import { applyHolds, type HoldReport, planHolds } from '../holds.ts';
import { installPackages } from '../install.ts';
import { changesBetween, inventoryOf } from '../inventory.ts';
import { switchParam, withManagerParams } from '../params.ts';
import { providerOf, withoutProvider } from '../providers.ts';
import { newerVersions } from '../queries.ts';
import { refresherFor } from '../refresh.ts';
import { isEmptyList } from '../targets.ts';
import { exactVersion, labelOf } from '../versions.ts';
import { alteredFiles, type InstallArgs, isSatisfied, type Survey, survey } from './install-survey.ts';
import { aggregate, reporting } from './shared.ts';

interface Work extends Survey {
  readonly args: InstallArgs & { readonly hold: boolean | null };
  refresh(): void;
}

export const installed = defineState({
  name: 'pkg.installed',
  doc: 'Keeps packages installed: `name`, the list `pkgs`, or the package files in `sources`. A version may be exact, `latest`, a pattern such as `1.*`, or a range such as `>=1.2,<2`. The first state of a run that has something to install refreshes the indexes.',
  unavailable: withoutProvider,
  params: {
    ...withManagerParams({
      name: param.text(),
      version: param.text(null),
      refresh: switchParam(null),
      fromrepo: param.text(null),
      skip_verify: param.flag(false),
      skip_suggestions: param.flag(false),
      pkgs: param.value(null),
      sources: param.value(null),
      allow_updates: param.flag(false),
      pkg_verify: param.value(false),
      normalize: param.flag(true),
      ignore_epoch: param.flag(null),
      reinstall: param.flag(false),
      update_holds: param.flag(false),
    }),
    hold: param.flag(null),
  },
  plan(context, given) {
    const args = { ...given, saltenv: context.saltenv };
    if (isEmptyList(args.pkgs)) return succeeded('No packages to install provided');
    const refresh = refresherFor(context, args);
    return guarded(() => {
      const work = { ...survey(context, args, refresh), args, refresh };
      if (work.missing.length + work.again.size + work.doomed.length === 0) return planHoldsAlone(context, work);
      return {
        // A forecast costs a look at the indexes, which a real run can do without.
        ...(context.test ? forecast(context, work) : { comment: '' }),
        apply: () => reporting('installing package(s)', () => carryOut(context, work)),
      };
    });
  },
  onWatch: (context, args): Outcome | Plan => installed.plan(context, args),
  aggregate,
});

function label({ wanted, fromFiles }: Work, name: string): string {
  return fromFiles ? name : labelOf(name, wanted.get(name));
}

function labels(work: Work, names: Iterable<string>): string {
  return [...names].map((name) => label(work, name)).join(', ');
}

function planHoldsAlone(context: Context, { wanted, fromFiles, args: { hold } }: Work): Outcome | Plan {
  const hasVersions = !fromFiles && [...wanted.values()].some(Boolean);
  const opening = `All specified packages are already installed${hasVersions ? ' and are at the desired version' : ''}`;
  if (hold === null) return succeeded(opening);
  const describe = (reports: HoldReport[]): string => {
    const rank = ({ changes, result }: HoldReport): number => (changes.size > 0 ? 0 : result ? 1 : 2);
    return [opening, ...reports.toSorted((a, b) => rank(a) - rank(b)).map(({ comment }) => comment)].join('.\n');
  };
  const planned = planHolds(context, wanted.keys(), hold);
  if (planned.every(({ result }) => result)) return succeeded(describe(planned));
  return {
    comment: describe(planned),
    apply() {
      const reports = applyHolds(context, planned, hold);
      const changes = new Dict(reports.flatMap(({ name, changes }) => (changes.size > 0 ? [[name, changes]] : [])));
      return { result: reports.every(({ result }) => result), comment: describe(reports), changes };
    },
  };
}

function forecast(context: Context, work: Work): { comment: string; changes: Dict } {
  const { missing, again, doomed } = work;
  const lines: string[] = [];
  const changes = new Dict();
  const expect = (name: string, version?: string): Dict =>
    changes.set(name, dict({ new: version || 'installed', old: '' }));
  if (missing.length > 0) {
    const versions = work.fromFiles ? undefined : expectedVersions(context, work);
    for (const name of missing) expect(name, versions?.get(name));
    lines.push(`The following packages would be installed/updated: ${missing.join(', ')}`);
  }
  if (doomed.length > 0) {
    for (const name of doomed) expect(name);
    const change = "their selection status changed from 'purge' to 'install'";
    lines.push(`The following packages would have ${change}: ${doomed.join(', ')}`);
  }
  if (work.args.reinstall && again.size > 0) {
    lines.push(`The following packages would be reinstalled: ${labels(work, again.keys())}`);
  }
  for (const [name, altered] of again) {
    if (altered) {
      changes.set(name, new Dict());
      const reason = 'because the following files have been altered';
      lines.push(`Package '${label(work, name)}' would be reinstalled ${reason}:`, outline(altered));
    } else expect(label(work, name));
  }
  return { comment: lines.join('\n'), changes };
}

function expectedVersions(context: Context, work: Work): Map<string, string> {
  const { missing, wanted, args } = work;
  work.refresh();
  const free = missing.filter((name) => !wanted.get(name));
  const pinned = missing.map((name) => label(work, name)).filter((each) => /^[^<>!]+=[^<>!]+$/.test(each));
  const versions = free.length > 0 ? newerVersions(context, free, args) : new Map<string, string>();
  const offered = pinned.length > 0 ? providerOf(context).available(context, pinned, args) : [];
  for (const [name, [newest = '']] of offered) versions.set(name, newest);
  return versions;
}

function carryOut(context: Context, work: Work): Outcome {
  const { args, wanted, missing, doomed } = work;
  const changes = installMissing(context, work);
  const holds = args.hold === null ? [] : applyHolds(context, planHolds(context, wanted.keys(), args.hold), args.hold);
  if (doomed.length > 0) {
    const before = inventoryOf(context).doomed;
    providerOf(context).reprieve?.(context, doomed);
    changes.set('purge_desired', changesBetween(before, inventoryOf(context).doomed));
  }
  const isDone = (name: string): boolean =>
    work.fromFiles ? changes.has(name) : isSatisfied(context, name, wanted.get(name) ?? null, args);
  const [done, undone] = [missing.filter(isDone), missing.filter((name) => !isDone(name))];
  const untouched = [...wanted.keys()].filter((name) => !missing.includes(name) && !work.again.has(name));
  const reinstalled = [...work.again.keys()].map((name) => judgeReinstall(context, work, name, changes));
  const moved = holds.filter((each) => each.changes.size > 0);
  for (const each of moved) addHoldChange(changes, each);
  const lines = [
    undone.length > 0 && `The following packages failed to install/update: ${labels(work, undone)}`,
    done.length > 0 && describeInstalled(work, done),
    ...moved.map(({ comment }) => comment),
    untouched.length > 20 && `${untouched.length} targeted packages were already installed`,
    untouched.length > 0 &&
      untouched.length <= 20 &&
      `The following packages were already installed: ${labels(work, untouched)}`,
    ...[...holds.filter((each) => !moved.includes(each)), ...reinstalled].map(({ comment }) => comment),
  ];
  const result = undone.length === 0 && [...holds, ...reinstalled].every((each) => each.result);
  return { result, comment: lines.filter(Boolean).join('\n'), changes };
}

function installMissing(context: Context, work: Work): Dict {
  const { fromFiles, again, args } = work;
  const wanted = new Map([...work.missing, ...again.keys()].map((name) => [name, work.wanted.get(name) ?? null]));
  if (wanted.size === 0) return new Dict();
  const refresh = (): void => {
    if (fromFiles || !areCandidates(context, wanted, args)) work.refresh();
  };
  return installPackages(context, { wanted, fromFiles, reinstall: again.size > 0, refresh }, args);
}

/** Whether the indexes already offer exactly these versions, so that refreshing them could change nothing. */
function areCandidates(context: Context, wanted: Survey['wanted'], args: InstallArgs): boolean {
  if (![...wanted.values()].every((version) => version && exactVersion(version))) return false;
  const candidates = providerOf(context).candidates(context, [...wanted.keys()], args);
  return [...wanted].every(([name, version]) => candidates.get(name) === version);
}

function describeInstalled(work: Work, names: string[]): string {
  const summary = labels(work, names);
  if (summary.length < 20) return `The following packages were installed/updated: ${summary}`;
  return `${names.length} targeted ${names.length > 1 ? 'packages were' : 'package was'} installed/updated.`;
}

/** Salt puts a change of hold on a line of its own under the change of version. */
function addHoldChange(changes: Dict, { name, changes: hold }: HoldReport): void {
  const entry = dictAt(changes, name);
  if (!entry) changes.set(name, dict({ new: hold.get('new') }));
  for (const [key, version] of entry ?? []) {
    entry?.set(key, `${version ? `${str(version)}\n` : ''}${str(hold.get(key) ?? '')}`);
  }
}

function judgeReinstall(context: Context, work: Work, name: string, changes: Dict): Outcome {
  const before = work.again.get(name);
  const after = before && alteredFiles(context, name, work.args);
  if (before ? after : !changes.has(name)) {
    const files = after ? ` The following files could not be remediated:\n${outline(after)}` : '';
    return { result: false, comment: `Reinstall was not successful for package ${label(work, name)}.${files}` };
  }
  const files = before ? ` The following files were remediated:\n${outline(before)}` : '';
  return succeeded(`Package ${label(work, name)} was reinstalled.${files}`);
}
