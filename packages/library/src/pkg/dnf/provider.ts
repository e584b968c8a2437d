import { type RunResult, readTextIfExists } from '@brine/host';
import { CommandError, type Context } from '@brine/plugin';
import { complaintOf, operand, runTool } from '../../service/tools.ts';
import type { ManagerOptions } from '../params.ts';
import type { Holds, InstallTarget, PackageProvider, Target } from '../provider.ts';
import { compareRpmVersions } from '../version-order.ts';
import { withoutEpoch } from '../versions.ts';
import { repositories } from './repositories.ts';
import * as rpm from './rpm.ts';
import { dnfProgram, runDnf } from './run.ts';

/** The versions in `dnf list`, newest first. yum breaks long rows over several lines. */
function list(context: Context, words: string[], options: ManagerOptions): Map<string, string[]> {
  const result = runDnf(context, ['--quiet', 'list', ...words], options);
  if (result.status !== 0 && !/No matching packages/i.test(result.stderr)) throw new CommandError(complaintOf(result));
  const versions = new Map<string, string[]>();
  for (const [, bare = '', arch = '', version = ''] of result.stdout.matchAll(/^(\S+)\.(\w+)\s+(\S+-\S+)\s+\S+/gm)) {
    const name = rpm.qualified(context, bare, arch);
    const known = [...new Set(versions.get(name)).add(version)];
    if (arch !== 'src')
      versions.set(
        name,
        known.sort((a, b) => compareRpmVersions(b, a)),
      );
  }
  return versions;
}

function newest(versions: Map<string, string[]>): Map<string, string> {
  return new Map([...versions].map(([name, [version = '']]) => [name, version]));
}

function specOf({ name: full, version, file }: Target): string {
  const { name, arch } = rpm.splitArch(full);
  return operand(file ?? (version ? `${name}-${withoutEpoch(version)}${arch ? `.${arch}` : ''}` : full));
}

function change(context: Context, words: string[], options: ManagerOptions): RunResult {
  const flags = [
    options.skip_verify && '--nogpgcheck',
    (options.downloadonly || options.download_only) && '--downloadonly',
  ];
  const [verb = '', ...rest] = words;
  return runDnf(context, [verb, ...flags.filter((flag) => typeof flag === 'string'), ...rest], options, true);
}

function install(context: Context, targets: readonly InstallTarget[], options: ManagerOptions): string[] {
  const unsigned = targets.filter(({ file }) => file && !options.skip_verify && !rpm.isSigned(context, file));
  const errors = unsigned.map(
    ({ file }) =>
      `The package ${file} does not have a valid GPG signature and skip_verify is not enabled. Set 'skip_verify' to True to install it anyway.`,
  );
  // An older kernel goes beside the newer ones.
  const verbOf = ({ name, action }: InstallTarget): string =>
    action === 'downgrade' && /^kernel(-devel)?$/.test(name) ? 'install' : action;
  for (const verb of ['install', 'downgrade', 'reinstall']) {
    const specs = targets.filter((target) => verbOf(target) === verb && !unsigned.includes(target)).map(specOf);
    if (specs.length === 0) continue;
    const flags = verb === 'install' && dnfProgram() !== 'yum' ? ['--best', '--allowerasing'] : [];
    const { status, stdout, stderr } = change(context, [verb, ...flags, ...specs], options);
    if (status !== 0) errors.push([stdout, stderr].filter(Boolean).join('\n'));
  }
  return errors;
}

/** Each lock, as `name-epoch:version-release.*`. */
export function listLocks(context: Context): string[] {
  if (dnfProgram() === 'dnf5') {
    const tables = (readTextIfExists('/etc/dnf/versionlock.toml') ?? '').split('[[packages]]').slice(1);
    const field = (table: string, key: string): string => new RegExp(`^${key} = "(.*)"`, 'm').exec(table)?.[1] ?? '';
    return tables.map((table) => `${field(table, 'name')}-${field(table, 'value').replace(/^(?!\d+:)/, '0:')}.*`);
  }
  const result = runDnf(context, ['--quiet', 'versionlock', 'list']);
  if (result.status !== 0) throw new CommandError(complaintOf(result));
  return result.stdout.match(/^[^\s!]\S*-\S+-\S+$/gm) ?? [];
}

/** yum writes the epoch first. */
export function lockedName(lock: string): string {
  return lock.replace(/^\d+:|-[^-]+-[^-]+$/g, '');
}

const holds: Holds = {
  yieldToInstall: false,
  wording: { planned: 'is set to be unheld', done: 'is no longer held', needless: 'is not being held' },
  unavailable(context) {
    if (dnfProgram() === 'dnf5') return undefined;
    const plugin = dnfProgram() === 'yum' ? 'yum-plugin-versionlock' : 'python3-dnf-plugin-versionlock';
    return runTool(context, ['rpm', '-q', plugin]).status === 0
      ? undefined
      : `Cannot proceed, ${plugin} is not installed.`;
  },
  list: (context) => [...new Set(listLocks(context).map(lockedName))],
  set(context, name, held) {
    const isYumRelease = !held && dnfProgram() === 'yum';
    const specs = isYumRelease ? listLocks(context).filter((lock) => lockedName(lock) === name) : [operand(name)];
    const { status, stdout } = runDnf(context, ['versionlock', held ? 'add' : 'delete', ...specs]);
    if (status !== 0 || stdout.includes('No package found')) return undefined;
    return held ? { new: 'hold', old: '' } : { new: '', old: 'hold' };
  },
};

/** dnf, and yum before it. */
export const dnf: PackageProvider = {
  modules: ['yumpkg'],
  repositories,
  holds,
  keepsConfiguration: false,
  failurePrefix: 'Error occurred',
  suits: ({ grains }) => grains.get('os_family') === 'RedHat' && dnfProgram() !== undefined,
  databaseFiles: rpm.databaseFiles,
  readInventory: rpm.readInventory,
  splitArch: rpm.splitArch,
  isNative: rpm.isNative,
  compareVersions: compareRpmVersions,
  refresh(context, options) {
    runDnf(context, ['--quiet', 'clean', 'expire-cache'], options);
    if (options.check_update === false) return true;
    const { status } = runDnf(context, ['--quiet', 'check-update'], options);
    return status === 0 ? null : status === 100;
  },
  candidates: (context, names, options) => newest(list(context, names.map(operand), options)),
  available: (context, names, options) => list(context, ['--showduplicates', ...names.map(operand)], options),
  upgrades(context, options) {
    const words = [dnfProgram() === 'yum' ? 'updates' : '--upgrades', ...(options.security ? ['--security'] : [])];
    return newest(list(context, words, options));
  },
  describeFile: rpm.describeFile,
  owner: rpm.owner,
  files: rpm.files,
  verify: rpm.verify,
  install,
  remove(context, targets, _purge, options) {
    const result = runDnf(context, ['remove', ...targets.map(specOf)], options, true);
    return result.status === 0 ? [] : [complaintOf(result)];
  },
  upgrade(context, names, options) {
    const flags = ['--quiet', ...(options.security ? ['--security'] : [])];
    if (options.obsoletes === false) flags.push('--setopt=obsoletes=False');
    return change(context, [options.minimal ? 'upgrade-minimal' : 'upgrade', ...flags, ...names.map(operand)], options);
  },
};
