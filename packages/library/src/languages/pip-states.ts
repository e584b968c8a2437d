import { findUser } from '@brine/host';
import { type Args, defineState, failed, type Outcome, type Plan, param, succeeded } from '@brine/plugin';
import { Dict } from '@brine/values';
import { guarded, mapOutcome, type Step } from '../file/define.ts';
import { redactUrl } from '../file/source/index.ts';
import { Pip } from './pip.ts';
import { pipParams } from './pip-params.ts';
import { accepts, normalizeName, parseRequirement, type Requirement } from './requirement.ts';
import { type Report, RESULT_ORDER as resultOrder } from './shared.ts';

const name = param.text();

const installedParams = {
  name,
  ...pipParams(
    'pkgs pip_bin requirements bin_env use_wheel no_use_wheel log proxy timeout repo editable find_links index_url',
    'extra_index_url no_index mirrors build target download download_cache source upgrade force_reinstall',
    'ignore_installed exists_action no_deps no_install no_download install_options global_options user cwd',
    'pre_releases cert allow_all_external allow_external allow_unverified process_dependency_links env_vars use_vt',
    'trusted_host no_cache_dir cache_dir no_binary extra_args kwargs',
  ),
};

type InstalledArgs = Args<typeof installedParams>;

const installed = defineState({
  name: 'pip.installed',
  doc:
    'Ensures that Python packages, a requirements file or an editable checkout are installed. Without `bin_env`, the ' +
    "system's Python is used.",
  params: installedParams,
  resultOrder,
  plan(context, args) {
    const texts = args.pkgs?.length ? args.pkgs : [args.name];
    const pip = new Pip(context, { ...args, bin_env: args.bin_env ?? args.pip_bin, saltenv: context.saltenv });
    const step = guarded(
      () => {
        if (args.user && !findUser(args.user)) return failed(`User ${args.user} does not exist`);
        return args.requirements || args.editable ? planFiles(pip, args) : planPackages(pip, args, texts);
      },
      `Error installing '${redactUrl(args.name)}': `,
    );
    const name = redactUrl(texts.join(';'));
    const named = mapOutcome(step, (outcome) => ({ ...outcome, name }));
    return { ...named, name, comment: redactUrl(named.comment) };
  },
});

const complaint = ({ stdout, stderr }: Report): string => `Error: ${stdout} ${stderr}`;

/** Only pip can tell what a requirements file or a checkout needs. */
function planFiles(pip: Pip, args: InstalledArgs): Plan {
  const [files, checkouts] = [args.requirements, args.editable].map((list) => redactUrl(list?.join(',') ?? ''));
  const both = (ofFiles: string, ofCheckouts: string): string =>
    [files && ofFiles, checkouts && ofCheckouts].filter(Boolean).join(' ');
  return {
    comment: both(
      `Requirements file '${files}' will be processed.`,
      `Package will be installed in editable mode (i.e. setuptools "develop mode") from ${checkouts}.`,
    ),
    foresee: () => ({ isRoutine: true }),
    apply() {
      const report = pip.install([]);
      if (report.retcode !== 0) {
        const failure = both(
          `Unable to process requirements file "${files}"`,
          `Unable to install from VCS checkout ${checkouts}.`,
        );
        return failed(`${failure} ${complaint(report)}`);
      }
      const hasChanged = /^Successfully installed /m.test(report.stdout);
      const comment = both(
        hasChanged ? `Successfully processed requirements file ${files}.` : 'Requirements were already installed.',
        `Package successfully installed from VCS checkout ${checkouts}.`,
      );
      return succeeded(comment, {
        requirements: files && hasChanged ? true : undefined,
        editable: checkouts ? true : undefined,
      });
    },
  };
}

function planPackages(pip: Pip, args: InstalledArgs, texts: readonly string[]): Step {
  const wanted = texts.map(parseRequirement);
  const before = pip.list();
  const isForced = args.force_reinstall || args.ignore_installed;
  const present = isForced ? [] : wanted.filter((each) => accepts(each, before.get(each.name ?? '')));
  const satisfied = args.upgrade ? withoutUpgrades(pip, present) : present;
  const missing = wanted.filter((each) => !satisfied.includes(each));
  const after = (last: string): string =>
    redactUrl([...satisfied.map(({ text }) => `Python package ${text} was already installed`), last].join('\n'));
  const nothingToDo = `All specified packages are already installed${args.upgrade ? ' and up-to-date' : ''}`;
  if (missing.length === 0) return succeeded(after(nothingToDo));
  const apply = (): Outcome => {
    const names = missing.map(({ text }) => text);
    const report = pip.install(names);
    if (report.retcode !== 0)
      return failed(after(`Failed to install packages: ${names.join(', ')}. ${complaint(report)}`));
    const now = pip.list();
    const changes = new Dict();
    for (const { name, text } of missing) {
      if (name === undefined) changes.set(`${redactUrl(text)}==???`, 'Installed');
      else if (now.has(name) && (isForced || now.get(name) !== before.get(name)))
        changes.set(`${name}==${now.get(name)}`, 'Installed');
    }
    return succeeded(after('All packages were successfully installed'), changes);
  };
  const several = `Python package(s) set to be installed:\n${texts.join('\n')}`;
  return { comment: texts.length > 1 ? several : `Python package ${texts[0]} is set to be installed`, apply };
}

function withoutUpgrades(pip: Pip, present: readonly Requirement[]): Requirement[] {
  const isPinned = ({ specifiers }: Requirement): boolean =>
    specifiers.some(([operator, version]) => operator.startsWith('==') && !version.endsWith('*'));
  const outdated = present.every(isPinned) ? [] : pip.outdated().map(({ name }) => normalizeName(name));
  return present.filter((each) => isPinned(each) || !outdated.includes(each.name ?? ''));
}

const removed = defineState({
  name: 'pip.removed',
  doc: 'Ensures that a Python package is not installed.',
  params: { name, ...pipParams('requirements bin_env log proxy timeout user cwd use_vt') },
  resultOrder,
  plan: (context, args) =>
    guarded(() => {
      const pip = new Pip(context, { ...args, saltenv: context.saltenv });
      const isInstalled = (): boolean => pip.list().has(normalizeName(args.name));
      if (!isInstalled()) return succeeded('Package is not installed.');
      return {
        comment: `Package ${args.name} is set to be removed`,
        apply() {
          // pip exits with 0 when it declines to remove a package that lies outside the environment.
          const report = pip.uninstall([args.name]);
          const isGone = report.retcode === 0 && report.stdout.includes('Successfully uninstalled');
          if (!isGone) return failed(`Could not remove package. ${complaint(report)}`);
          return succeeded('Package was successfully removed.', new Dict().set(args.name, 'Removed'));
        },
      };
    }, `Error uninstalling '${args.name}': `),
});

const uptodate = defineState({
  name: 'pip.uptodate',
  doc: 'Ensures that every installed Python package has its newest version. The name is not used.',
  params: { name, ...pipParams('bin_env user cwd use_vt') },
  plan: (context, args) =>
    guarded(() => {
      const pip = new Pip(context, args);
      const names = pip.outdated().map(({ name }) => name);
      if (names.length === 0) return succeeded('System is already up-to-date.');
      return {
        comment: 'System update will be performed',
        apply() {
          const upgrade = pip.upgradeAll(names);
          return upgrade.result ? succeeded('Upgrade successful.', upgrade) : upgrade;
        },
      };
    }),
});

export const pipStates = [installed, removed, uptodate];
