import { readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { listDirIfExists, type RunResult, which } from '@brine/host';
import { CommandError, type Context } from '@brine/plugin';
import { splitLines, textAt, truthy } from '@brine/values';
import { exists, isLink } from '../file/paths.ts';
import type { Masks, ServiceOptions, ServiceProvider } from './provider.ts';
import { initScripts, startedScripts, sysv } from './sysv.ts';
import { complaintOf, isSystemdRunning, operand, runTool } from './tools.ts';

const UNIT_FOLDERS = ['/lib/systemd/system', '/usr/lib/systemd/system', '/etc/systemd/system'];
const UNIT_SUFFIX = /\.(service|socket|device|mount|automount|swap|target|path|timer)$/;

export function unitOf(name: string): string {
  return operand(UNIT_SUFFIX.test(name) ? name : `${name}.service`);
}

/** Units as Salt names them: services go without their suffix. */
export function serviceNames(units: readonly string[]): string[] {
  return units.filter((unit) => UNIT_SUFFIX.test(unit)).map((unit) => unit.replace(/\.service$/, ''));
}

export function systemctl(context: Context, words: string[], options: ServiceOptions = {}, scoped = false): RunResult {
  const flags = [...(options.no_block ? ['--no-block'] : []), ...(options.root ? [`--root=${options.root}`] : [])];
  return runTool(context, ['systemctl', ...flags, ...words], { scoped });
}

/** The columns of one of systemctl's listings. */
export function listing(context: Context, verb: string, options: ServiceOptions): string[][] {
  const { stdout } = systemctl(context, ['--full', '--plain', '--no-legend', '--no-pager', verb], options);
  return splitLines(stdout).map((line) => line.trim().split(/\s+/));
}

export function unitFilesIn(context: Context, state: string, options: ServiceOptions): string[] {
  const rows = listing(context, 'list-unit-files', options);
  return serviceNames(rows.flatMap(([unit = '', actual]) => (actual === state ? unit : [])));
}

export function properties(context: Context, name: string, wanted: readonly string[] = []): Map<string, string> {
  const { stdout } = systemctl(context, ['show', ...wanted.map((each) => `--property=${each}`), unitOf(name)]);
  return new Map([...stdout.matchAll(/^(\w+)=(.*)$/gm)].map(([, key = '', value = '']) => [key, value]));
}

export function reloadUnitFiles(context: Context): void {
  const result = systemctl(context, ['--system', 'daemon-reload']);
  if (result.status !== 0) throw new CommandError(`Problem performing systemctl daemon-reload: ${complaintOf(result)}`);
}

/** Looks at a unit. If its file is new or has changed, systemd first reads it again, except in a dry run. */
function inspect(context: Context, name: string, mayReload = true): { exists: boolean; isActive: boolean } {
  if (!isSystemdRunning()) return { exists: false, isActive: false };
  const unit = properties(context, name, ['LoadState', 'ActiveState', 'NeedDaemonReload']);
  const isLoaded = (unit.get('LoadState') ?? 'not-found') !== 'not-found';
  const isNew = !isLoaded && (exists(`/etc/systemd/system/${unitOf(name)}`) || initScripts().includes(name));
  if ((isNew || unit.get('NeedDaemonReload') === 'yes') && mayReload && !truthy(context.opts.get('test'))) {
    reloadUnitFiles(context);
    return inspect(context, name, false);
  }
  const activity = unit.get('ActiveState') ?? 'inactive';
  return {
    exists: isLoaded || (isNew && mayReload) || activity !== 'inactive',
    isActive: ['active', 'reloading', 'refreshing'].includes(activity),
  };
}

export const masks: Masks = {
  has(name, runtime, { root }) {
    const path = join(root ?? '/', runtime ? 'run' : 'etc', 'systemd/system', unitOf(name));
    return isLink(path) && readlinkSync(path) === '/dev/null';
  },
  set(context, name, masked, runtime, { root }) {
    if (masks.has(name, runtime, { root }) === masked) return;
    const verb = masked ? 'mask' : 'unmask';
    const result = systemctl(context, [verb, ...(runtime ? ['--runtime'] : []), unitOf(name)], { root }, true);
    if (result.status === 0) return;
    throw new CommandError(`Failed to ${verb} service '${name}'. Additional info follows:\n\n${complaintOf(result)}`);
  },
};

/** Salt answers a failed `stop` or `disable` with False, and raises an error for the rest. */
function change(context: Context, verb: string, name: string, options: ServiceOptions): boolean {
  const isUndoing = verb === 'stop' || verb === 'disable';
  inspect(context, name);
  if (options.unmask && !isUndoing) masks.set(context, name, false, false, options);
  if (options.unmask_runtime && !isUndoing) masks.set(context, name, false, true, options);
  const result = systemctl(context, [verb, unitOf(name)], options, true);
  if (result.status === 0) return true;
  if (!isUndoing) throw new CommandError(complaintOf(result));
  context.log.error(`Could not ${verb} ${name}: ${complaintOf(result)}`);
  return false;
}

function isEnabled(context: Context, name: string, { root }: ServiceOptions): boolean {
  const ask = (unit: string): RunResult => systemctl(context, ['is-enabled', unitOf(unit)], { root });
  const { status, stdout } = ask(name);
  if (stdout !== 'alias') return status === 0;
  return ask(properties(context, name, ['Id']).get('Id') ?? name).status === 0;
}

export const systemd: ServiceProvider = {
  modules: ['systemd_service', 'systemd'],
  masks,
  suits: () => isSystemdRunning() || which('systemctl') !== undefined,
  isOffline: () => !isSystemdRunning(),
  list(context, which, options) {
    const root = options.root ?? '/';
    const units = serviceNames(UNIT_FOLDERS.flatMap((folder) => listDirIfExists(join(root, folder))));
    const scripts = initScripts(root).filter((name) => !units.includes(name));
    if (which === 'all') return [...units, ...scripts];
    const started = startedScripts(context, root);
    const matching = scripts.filter((name) => started.includes(name) === (which === 'enabled'));
    return [...unitFilesIn(context, which, options), ...matching];
  },
  exists(context, name) {
    if (isSystemdRunning()) return inspect(context, name).exists;
    // Offline, units can still be enabled and masked. An instance exists if its template does.
    const known = systemd.list(context, 'all', {});
    return serviceNames([unitOf(name), unitOf(name).replace(/@.*\./, '@.')]).some((each) => known.includes(each));
  },
  isRunning: (context, name) => inspect(context, name).isActive,
  isEnabled,
  control(context, action, name, options) {
    // systemd would wait for the minion to stop, and the minion for this job.
    const endsMinion = unitOf(name) === 'salt-minion.service' && (action === 'stop' || action === 'restart');
    return change(context, action, name, { ...options, no_block: options.no_block ?? endsMinion });
  },
  setEnabled: (context, name, enabled, options) => change(context, enabled ? 'enable' : 'disable', name, options),
};

/** Debian with systemd installed but not running, as in a container. As in Salt, the functions use the init scripts. */
export const dormantSystemd: ServiceProvider = {
  ...sysv,
  modules: [],
  masks,
  suits: (context) =>
    ['Debian', 'Devuan', 'Raspbian'].includes(textAt(context.grains, 'os') ?? '') &&
    systemd.isOffline() &&
    systemd.suits(context),
  isOffline: () => true,
};
