import { statIfExists } from '@brine/host';
import { CommandError, type Context } from '@brine/plugin';
import { Dict, splitLines } from '@brine/values';
import { complaintOf, operand } from '../../service/tools.ts';
import type { ManagerOptions } from '../params.ts';
import type { InstallTarget, PackageProvider, Versions } from '../provider.ts';
import { compareDebianVersions } from '../version-order.ts';
import { labelOf } from '../versions.ts';
import { describeFile, files, holds, isNative, owner, readInventory, select } from './dpkg.ts';
import { repositories } from './repositories.ts';
import { runApt } from './run.ts';

const FETCH_OUTCOMES: Readonly<Record<string, boolean | null>> = { Get: true, Hit: null, Ign: false, Err: false };

function refresh(context: Context, options: ManagerOptions): Dict {
  const outcomes = new Dict();
  const age = Date.now() - (statIfExists('/var/lib/apt/lists')?.mtimeMs ?? 0);
  if (options.cache_valid_time && age < options.cache_valid_time * 1000) return outcomes;
  const result = runApt(context, ['apt-get', '-q', 'update'], options);
  if (result.status !== 0) throw new CommandError(complaintOf(result));
  const broken: string[] = [];
  for (const [, verb = '', rest = ''] of result.stdout.matchAll(/^(Get|Hit|Ign|Err)\S* +(.*)$/gm)) {
    const index = rest.trim().replace(/\s+/g, ' ');
    outcomes.set(verb === 'Get' ? index.replace(/ \[.+B\]$/, '') : index, FETCH_OUTCOMES[verb] ?? null);
    if (verb === 'Err') broken.push(index);
  }
  if (options.failhard && broken.length > 0) throw new CommandError(`Error getting repos: ${broken.join(', ')}`);
  return outcomes;
}

function releaseFlags({ fromrepo, repo }: ManagerOptions): string[] {
  const release = fromrepo || repo;
  return release ? ['-o', `APT::Default-Release=${release}`] : [];
}

function candidates(context: Context, names: readonly string[], options: ManagerOptions): Map<string, string> {
  const words = ['apt-cache', '-q', ...releaseFlags(options), 'policy', ...names.map(operand)];
  const result = runApt(context, words, options);
  if (result.status !== 0) throw new CommandError(complaintOf(result));
  const found = [...result.stdout.matchAll(/^(\S+):\n.*\n +Candidate: ([^(\s]\S*)$/gm)];
  return new Map(found.map(([, name = '', version = '']) => [name, version]));
}

function available(context: Context, names: readonly string[], options: ManagerOptions): Versions {
  const words = names.length > 0 ? ['show', ...names.map(operand)] : ['dump'];
  const versions = new Map<string, string[]>();
  let name = '';
  for (const line of splitLines(runApt(context, ['apt-cache', ...words], options).stdout)) {
    if (line.startsWith('Package: ')) name = line.slice('Package: '.length);
    const version = /^ ?Version: (\S+)$/.exec(line)?.[1];
    if (version) versions.set(name, [...new Set(versions.get(name)).add(version)]);
  }
  for (const each of versions.values()) each.sort((a, b) => compareDebianVersions(b, a));
  return versions;
}

function upgrades(context: Context, options: ManagerOptions): Map<string, string> {
  const verb = options.dist_upgrade ? 'dist-upgrade' : 'upgrade';
  const result = runApt(context, ['apt-get', '--just-print', ...releaseFlags(options), verb], options);
  if (result.status !== 0) throw new CommandError(`Failed to get upgrades: ${complaintOf(result)}`);
  const found = [...result.stdout.matchAll(/^Conf (\S+) \((\S+)/gm)];
  return new Map(found.map(([, name = '', version = '']) => [name, version]));
}

/** `apt-get` with the flags that every change of packages shares. */
function aptGet(options: ManagerOptions): string[] {
  const conffiles = options.force_conf_new ? ['confnew'] : ['confold', 'confdef'];
  const flags = {
    '--force-yes': options.force_yes,
    '--allow-downgrades': options.allow_downgrades,
    '--allow-unauthenticated': options.skip_verify,
    '--download-only': options.downloadonly || options.download_only,
    '--install-recommends': options.install_recommends === true,
    '--no-install-recommends': options.install_recommends === false,
    '--only-upgrade': options.only_upgrade,
  };
  return [
    ...['apt-get', '-q', '-y', ...releaseFlags(options)],
    ...conffiles.flatMap((choice) => ['-o', `DPkg::Options::=--force-${choice}`]),
    ...Object.entries(flags).flatMap(([flag, isOn]) => (isOn ? flag : [])),
  ];
}

function change(context: Context, words: string[], options: ManagerOptions): string[] {
  const result = runApt(context, words, options, { scoped: true });
  return result.status === 0 ? [] : [complaintOf(result)];
}

/** One transaction, so that packages which depend on each other's versions can move together. */
function install(context: Context, targets: readonly InstallTarget[], options: ManagerOptions): string[] {
  const has = (wanted: InstallTarget['action']): boolean => targets.some(({ action }) => action === wanted);
  const command = aptGet({ ...options, allow_downgrades: options.allow_downgrades || has('downgrade') });
  const packages = targets.map(({ name, version, file }) => operand(file ?? labelOf(name, version)));
  return change(context, [...command, ...(has('reinstall') ? ['--reinstall'] : []), 'install', ...packages], options);
}

export const apt: PackageProvider = {
  modules: ['aptpkg'],
  repositories,
  holds,
  keepsConfiguration: true,
  failurePrefix: 'Problem encountered',
  suits: ({ grains }) => grains.get('os_family') === 'Debian',
  databaseFiles: () => ['/var/lib/dpkg/status', '/var/lib/dpkg/updates'],
  readInventory,
  splitArch(full) {
    const [, name = full, arch = null] = /^(.*):(.*)$/.exec(full) ?? [];
    return { name, arch };
  },
  isNative,
  compareVersions: compareDebianVersions,
  refresh,
  candidates,
  available,
  upgrades,
  describeFile,
  owner,
  files,
  install,
  remove(context, targets, purge, options) {
    const names = targets.map(({ name }) => operand(name));
    return change(context, ['apt-get', '-q', '-y', purge ? 'purge' : 'remove', ...names], options);
  },
  upgrade(context, names, options) {
    const whole = options.dist_upgrade ? 'dist-upgrade' : 'upgrade';
    const work = names.length > 0 ? ['--only-upgrade', 'install', ...names.map(operand)] : [whole];
    return runApt(context, [...aptGet(options), ...work], options, { scoped: true });
  },
  reprieve: (context, names) => select(context, names, 'install'),
};
