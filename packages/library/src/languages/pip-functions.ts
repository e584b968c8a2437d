import { type Context, defineFunction, param } from '@brine/plugin';
import { Dict } from '@brine/values';
import { Pip } from './pip.ts';
import { pipParams } from './pip-params.ts';
import { normalizeName } from './requirement.ts';
import type { Report } from './shared.ts';

export function withRetcode(context: Context, report: Report): Report {
  if (report.retcode !== 0) context.job.retcode = report.retcode;
  return report;
}

const place = pipParams('bin_env user cwd');

export const pipFunctions = [
  defineFunction({
    name: 'pip.install',
    doc: "Installs Python packages, and gives pip's status and output. Without `bin_env`, the system's Python is used.",
    params: pipParams(
      'pkgs requirements bin_env use_wheel no_use_wheel log proxy timeout editable find_links index_url',
      'extra_index_url no_index mirrors build target download download_cache source upgrade force_reinstall',
      'ignore_installed exists_action no_deps no_install no_download global_options install_options user cwd',
      'pre_releases cert allow_all_external allow_external allow_unverified process_dependency_links saltenv env_vars',
      'use_vt trusted_host no_cache_dir extra_args cache_dir no_binary disable_version_check kwargs',
    ),
    run(context, args) {
      if (![args.pkgs, args.requirements, args.editable].some((list) => list?.length)) {
        return { retcode: 0, stdout: 'No packages to install.' };
      }
      // Commas part packages, so Salt lets a semicolon stand for one between version clauses.
      const packages = (args.pkgs ?? []).map((text) => text.replace(/;(?=\s*[<>=!~])/g, ','));
      return withRetcode(context, new Pip(context, args).install(packages));
    },
  }),
  defineFunction({
    name: 'pip.uninstall',
    doc: "Removes Python packages, and gives pip's status and output.",
    params: pipParams('pkgs requirements bin_env log proxy timeout user cwd saltenv use_vt extra_args'),
    run: (context, args) => withRetcode(context, new Pip(context, args).uninstall(args.pkgs ?? [])),
  }),
  defineFunction({
    name: 'pip.freeze',
    doc: 'Lists the installed packages as pinned requirements.',
    params: pipParams('bin_env user cwd use_vt env_vars kwargs'),
    run: (context, args) => new Pip(context, args).freeze(),
  }),
  defineFunction({
    name: 'pip.list',
    doc: 'Gives the version of each installed package, or of those whose names start with `prefix`.',
    params: { prefix: param.text(null), ...place, ...pipParams('env_vars kwargs') },
    run: (context, args) =>
      new Dict(
        [...new Pip(context, args).list()].filter(([name]) => name.startsWith(normalizeName(args.prefix ?? ''))),
      ),
  }),
  defineFunction({
    name: 'pip.is_installed',
    doc: 'Tells whether a package is installed.',
    params: { pkgname: param.text(), ...place },
    run: (context, args) => new Pip(context, args).list().has(normalizeName(args.pkgname)),
  }),
  defineFunction({
    name: 'pip.version',
    doc: "Gives pip's own version.",
    params: pipParams('bin_env cwd user'),
    run: (context, args) => new Pip(context, args).output('--version').split(' ')[1] ?? null,
  }),
  defineFunction({
    name: 'pip.list_upgrades',
    doc: 'Gives the newest version of each package that is out of date.',
    params: place,
    run: (context, args) =>
      new Dict(new Pip(context, args).outdated().map(({ name, latest, form }) => [name, `${latest} [${form}]`])),
  }),
  defineFunction({
    name: 'pip.upgrade_available',
    doc: 'Tells whether a package has a newer version.',
    params: { pkg: param.text(), ...place },
    run: (context, args) =>
      new Pip(context, args).outdated().some(({ name }) => normalizeName(name) === normalizeName(args.pkg)),
  }),
  defineFunction({
    name: 'pip.upgrade',
    doc: 'Upgrades every package that is out of date, and reports the changes.',
    params: { ...place, ...pipParams('use_vt') },
    run: (context, args) => new Pip(context, args).upgradeAll(),
  }),
  defineFunction({
    name: 'pip.normalize',
    doc: "Gives a package's name in the form that indexes use.",
    params: { name: param.text() },
    run: (_, { name }) => normalizeName(name),
  }),
];
