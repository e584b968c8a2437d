import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { statIfExists } from '@brine/host';
import { CommandError, type Context, defineFunction, param } from '@brine/plugin';
import { type CommandResult, checkIfPublished, execute, reportToJob } from './execute.ts';
import { COMMAND_PARAMS, type CommandArgs, inOrder } from './params.ts';
import { effectiveUser, renderCommand } from './prepare.ts';

/** Takes the root, the folders to bind, `--`, and then a command. */
const MOUNT_SCRIPT = `
set -e
root=$1; shift
[ ! -d "$root/dev" ] || mount --rbind /dev "$root/dev"
[ ! -d "$root/proc" ] || mount -t proc proc "$root/proc"
[ ! -d "$root/sys" ] || mount --rbind /sys "$root/sys"
while [ "$1" != -- ]; do mount --bind "$1" "$root$1"; shift; done
shift
"$@"
exit`;

/** The command gets mount and process namespaces of its own, so its mounts and its children end with it. */
export function executeInRoot(context: Context, given: CommandArgs, root: string, binds: string[]): CommandResult {
  const args = renderCommand(context, given);
  const folder = resolve('/', root);
  if (!statIfExists(folder)?.isDirectory()) throw new CommandError(`The root '${root}' is not a directory`);
  const user = effectiveUser(context, args.runas);
  const shell = existsSync(join(folder, 'bin/bash')) ? '/bin/bash' : '/bin/sh';
  const cmd = [
    ...['unshare', '--mount', '--pid', '--fork', '/bin/sh', '-c', MOUNT_SCRIPT, 'sh', folder],
    ...binds.map((path) => resolve('/', path)),
    ...['--', 'chroot', ...(user ? [`--userspec=${user}:${args.group ?? ''}`] : []), folder],
    ...[shell, '-c', [args.cmd].flat().join(' ')],
  ];
  // The user is one of the new root's, so this side of it stays root.
  return execute(context, { ...args, cmd, python_shell: false, runas: '', group: null });
}

export const runChroot = defineFunction({
  name: 'cmd.run_chroot',
  doc: 'Runs a shell command inside another root, with /dev, /proc, /sys and the folders in binds mounted there. Returns its pid, retcode, stdout and stderr.',
  params: inOrder(
    {
      ...COMMAND_PARAMS,
      root: param.text(),
      binds: param.texts(null),
      python_shell: param.flag(true),
      output_loglevel: param.text('quiet'),
      kwargs: param.ignoredKeywords(),
    },
    `root cmd cwd stdin runas group shell python_shell binds env clean_env template rstrip umask output_encoding
     output_loglevel log_callback hide_output timeout reset_system_locale ignore_retcode saltenv use_vt bg
     success_retcodes success_stdout success_stderr`,
  ),
  run(context, given) {
    const args = renderCommand(context, given);
    checkIfPublished(context, 'cmd.run_chroot', args.cmd);
    return reportToJob(context, args, executeInRoot(context, args, given.root, given.binds ?? []));
  },
});
