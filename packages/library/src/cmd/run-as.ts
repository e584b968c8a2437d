import type { RunOptions, RunResult } from '@brine/host';
import { CommandError } from '@brine/plugin';
import { defaultDirectory, defaultShell, loginEnvironment, ownEnvironment, resolveIdentity } from './identity.ts';
import { runToEnd } from './launch.ts';

export interface RunAsOptions extends RunOptions {
  /** Default: the minion's own user. */
  readonly user?: string | null;
  /** Default: the user's primary group. */
  readonly group?: string | null;
  readonly umask?: number;
  /** Whether to load the user's profile first, as `runas` does; it costs a login. Default: true. */
  readonly login?: boolean;
}

/**
 * `runProgram` as another user, with that user's groups, in that user's home unless `cwd` is given.
 * A program that is missing gives status 127, and one that a signal ends gives minus the signal's number.
 */
export function runProgramAs(program: string, args: readonly string[], options: RunAsOptions = {}): RunResult {
  const { user, switchUser } = resolveIdentity(options.user, options.group);
  const login = user && (options.login ?? true) ? loginEnvironment(user, defaultShell()) : undefined;
  const account = user && { USER: user.name, LOGNAME: user.name, HOME: user.home };
  const own = Object.entries({ ...account, LC_ALL: 'C', LANGUAGE: 'C', ...options.env });
  const { pid, status, timedOut, stdout, stderr } = runToEnd({
    argv: [program, ...args],
    cwd: options.cwd ?? defaultDirectory(user),
    env: new Map([...ownEnvironment(), ...(login ?? []), ...own]),
    switchUser,
    umask: options.umask,
    input: options.input,
    timeoutSeconds: options.timeoutSeconds,
  });
  if (timedOut) throw new CommandError(`${program} timed out after ${options.timeoutSeconds} seconds`);
  return { pid, status, stdout: stdout.toString(), stderr: stderr.toString() };
}
