// Init scripts, with Debian's update-rc.d or Red Hat's chkconfig.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { listDirIfExists, processStatus, readTextIfExists, which } from '@brine/host';
import { CommandError, type Context } from '@brine/plugin';
import { compileRegex } from '@brine/values';
import { isExpected } from '../file/errors.ts';
import { isDirectory } from '../file/paths.ts';
import type { ServiceProvider } from './provider.ts';
import { complaintOf, operand, runTool } from './tools.ts';

const SCRIPTS = '/etc/init.d';

export function initScripts(root = '/'): string[] {
  return listDirIfExists(join(root, SCRIPTS)).filter((name) => !name.startsWith('.') && name !== 'README');
}

/** The scripts that start at boot or in the present run level. */
export function startedScripts(context: Context, root = '/'): string[] {
  const reported = which('runlevel') && /^\S (\S)$/.exec(runTool(context, ['runlevel']).stdout)?.[1];
  const level = reported || (which('chkconfig') ? '3' : '2');
  const links = ['S', level].flatMap((each) => listDirIfExists(join(root, `/etc/rc${each}.d`)));
  return links.flatMap((link) => /^S\d\d(.+)$/.exec(link)?.[1] ?? []);
}

function scriptName(name: string): string {
  if (name.includes('/')) throw new CommandError(`Invalid service name '${name}'`);
  return operand(name);
}

function succeeds(context: Context, words: string[]): boolean {
  const result = runTool(context, words);
  if (result.status !== 0) context.log.error(`'${words.join(' ')}' failed: ${complaintOf(result)}`);
  return result.status === 0;
}

/** The script gets no pipes: a daemon that kept them open would hold up the job for as long as it ran. */
function runScript(context: Context, name: string, action: string): boolean {
  const service = which('service');
  const [program, args] = service ? [service, [scriptName(name), action]] : [join(SCRIPTS, scriptName(name)), [action]];
  const { status, signal, error } = spawnSync(program, args, { cwd: '/', stdio: 'ignore' });
  const level = status === 0 || action === 'status' ? 'debug' : 'error';
  context.log.log(level, `'${name} ${action}' ended with ${error?.message ?? signal ?? `status ${status}`}`);
  return status === 0;
}

/** This process and its ancestors do not count: the pattern may be among their own arguments. */
function hasProcess(signature: string): boolean {
  const pattern = compileRegex(signature);
  const own = new Set<number>();
  for (let pid = process.pid; pid > 1; pid = processStatus(pid)?.parent ?? 0) own.add(pid);
  const others = listDirIfExists('/proc').filter((pid) => /^\d+$/.test(pid) && !own.has(Number(pid)));
  return others.some((pid) => pattern.search(commandLine(pid)));
}

function commandLine(pid: string): string {
  try {
    return readTextIfExists(`/proc/${pid}/cmdline`)?.replaceAll('\0', ' ').trim() ?? '';
  } catch (error) {
    // The process has just ended, or is hidden from this user.
    if (isExpected(error)) return '';
    throw error;
  }
}

export const sysv: ServiceProvider = {
  modules: ['debian_service', 'rh_service', 'linux_service', 'service'],
  suits: () => isDirectory(SCRIPTS),
  isOffline: () => false,
  list(context, which) {
    const started = startedScripts(context);
    const names = which === 'enabled' ? started : initScripts();
    return which === 'disabled' ? names.filter((name) => !started.includes(name)) : names;
  },
  exists: (_context, name) => initScripts().includes(name),
  isRunning: (context, name, signature) => (signature ? hasProcess(signature) : runScript(context, name, 'status')),
  isEnabled: (context, name) => startedScripts(context).includes(name),
  control: (context, action, name) => runScript(context, name, action),
  setEnabled(context, name, enabled) {
    const script = scriptName(name);
    const [register, toggle] = which('update-rc.d')
      ? [
          ['update-rc.d', script, 'defaults'],
          ['update-rc.d', script, enabled ? 'enable' : 'disable'],
        ]
      : [
          ['chkconfig', '--add', script],
          ['chkconfig', script, enabled ? 'on' : 'off'],
        ];
    return (!enabled || succeeds(context, register)) && succeeds(context, toggle);
  },
};
