import { join } from 'node:path';
import { type Args, defineState, failed, type Outcome, param, type StateContext, succeeded } from '@brine/plugin';
import { Dict, dict } from '@brine/values';
import { guarded, type Step } from '../file/define.ts';
import { exists, isAbsolute } from '../file/paths.ts';
import { fetchSource } from '../file/source/index.ts';
import { Pip } from './pip.ts';
import { pipParams } from './pip-params.ts';
import { RESULT_ORDER } from './shared.ts';
import { createEnvironment, createParams } from './virtualenv.ts';

const { venv_bin, system_site_packages, distribute, clear, python, extra_search_dir, never_download, prompt } =
  createParams;
const pip = pipParams('download download_cache exists_action ignore_installed upgrade pkgs no_cache_dir cache_dir');

const params = {
  ...{ name: param.text(), venv_bin, ...pipParams('requirements'), system_site_packages, distribute },
  ...{ ...pipParams('use_wheel'), clear, python, extra_search_dir, never_download, prompt },
  ...pipParams('user cwd index_url extra_index_url pre_releases no_deps'),
  pip_download: pip.download,
  pip_download_cache: pip.download_cache,
  pip_exists_action: pip.exists_action,
  pip_ignore_installed: pip.ignore_installed,
  ...pipParams('proxy use_vt env_vars no_use_wheel'),
  pip_upgrade: pip.upgrade,
  pip_pkgs: pip.pkgs,
  pip_no_cache_dir: pip.no_cache_dir,
  pip_cache_dir: pip.cache_dir,
  ...pipParams('process_dependency_links no_binary kwargs find_links no_index trusted_host cert timeout extra_args'),
};

type ManagedArgs = Args<typeof params>;

export const managed = defineState({
  name: 'virtualenv.managed',
  aliases: ['virtualenv.manage'],
  doc: 'Ensures that a Python virtual environment exists, with the packages of `requirements` and `pip_pkgs`.',
  params,
  resultOrder: RESULT_ORDER,
  plan: (context, args) => guarded(() => planManaged(context, args)),
});

function pipOf(context: StateContext, args: ManagedArgs): Pip {
  return new Pip(context, {
    ...args,
    bin_env: args.name,
    saltenv: context.saltenv,
    download_cache: args.pip_download_cache,
    exists_action: args.pip_exists_action,
    ignore_installed: args.pip_ignore_installed,
    upgrade: args.pip_upgrade,
    no_cache_dir: args.pip_no_cache_dir,
    cache_dir: args.pip_cache_dir,
  });
}

const wantsPackages = ({ requirements, pip_pkgs }: ManagedArgs): boolean =>
  Boolean(requirements?.length || pip_pkgs?.length);

function planManaged(context: StateContext, args: ManagedArgs): Step {
  const { name } = args;
  if (!isAbsolute(name)) return failed(`'${name}' is not an absolute path`);
  const absent = args.requirements?.find((url) => url.startsWith('salt://') && !fetchSource(context, url, context));
  if (absent) return failed(`pip requirements file '${absent}' not found`);
  const pip = pipOf(context, args);
  const changes = new Dict();
  const fill = (comment: string): Outcome =>
    wantsPackages(args) ? install(pip, args, comment, changes) : succeeded(comment, changes);
  const isThere = exists(join(name, 'bin/python'));
  if (isThere && !args.clear) {
    // Asking pip costs as much as letting it work, so only a dry run asks.
    const isSettled = context.test && !(wantsPackages(args) && wouldInstall(pip, args));
    if (isSettled) return succeeded(`Virtualenv ${name} is already created`);
    return {
      comment: `Packages are set to be installed in virtualenv ${name}`,
      apply: () => fill('virtualenv exists'),
    };
  }
  // Salt means `old` and `new` for Python's version, but they have been empty since Python 3.4.
  if (isThere) changes.set('cleared_packages', pip.freeze()).set('old', '');
  return {
    comment: `Virtualenv ${name} is set to be ${isThere ? 'cleared' : 'created'}`,
    changes,
    apply() {
      const { retcode, stdout, stderr } = createEnvironment(context, {
        ...args,
        path: name,
        symlinks: null,
        upgrade: null,
      });
      if (retcode !== 0) return failed(stdout + stderr, changes);
      changes.set('new', '');
      return fill(args.clear ? 'Cleared existing virtualenv' : 'Created new virtualenv');
    },
  };
}

/** A pip older than 22.2 cannot say, and nor can one whose requirements an earlier state has yet to write. */
function wouldInstall(pip: Pip, { pip_pkgs }: ManagedArgs): boolean {
  const { retcode, stdout } = pip.install(pip_pkgs ?? [], '--dry-run');
  return retcode !== 0 || /^Would install /m.test(stdout);
}

function install(pip: Pip, { pip_pkgs }: ManagedArgs, comment: string, changes: Dict): Outcome {
  const before = pip.freeze();
  const { retcode, stdout, stderr } = pip.install(pip_pkgs ?? []);
  const after = pip.freeze();
  const [added, gone] = [
    after.filter((each) => !before.includes(each)),
    before.filter((each) => !after.includes(each)),
  ];
  if (added.length + gone.length > 0) {
    changes.set('packages', dict({ new: added.length > 0 ? added : '', old: gone.length > 0 ? gone : '' }));
  }
  return retcode === 0 ? succeeded(comment, changes) : failed(`${comment}\n${stdout}\n${stderr}`, changes);
}
