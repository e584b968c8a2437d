import { type SpawnSyncOptions, spawn, spawnSync } from 'node:child_process';
import { errorCode, MAX_OUTPUT_BYTES, signalTree } from '@brine/host';
import { CommandError } from '@brine/plugin';

// Node alone cannot start a command as Salt does. It gives children sockets, on which `> /dev/stderr` fails; it
// cannot send two streams down one pipe; and it drops a user's supplementary groups. So two small, fixed shell scripts
// stand between: the outer one lays real pipes, and the inner one, already running as the user, applies the
// environment and becomes the command. The command's words are only ever arguments of these scripts.

export interface Launch {
  readonly argv: readonly string[];
  readonly cwd: string;
  /** The command's whole environment. */
  readonly env: ReadonlyMap<string, string>;
  /** A program, with arguments, that changes user and then runs the rest of its arguments. */
  readonly switchUser: readonly string[];
  readonly umask?: number;
  readonly input?: string | Uint8Array;
  readonly mergeStderr?: boolean;
  readonly timeoutSeconds?: number;
}

export interface Finished {
  readonly pid: number;
  /** The exit status, or minus the number of the signal that ended the command. */
  readonly status: number;
  readonly timedOut: boolean;
  readonly stdout: Buffer;
  readonly stderr: Buffer;
}

const SHELL = '/bin/sh';
const SCRIPT_PATH = '/usr/sbin:/usr/bin:/sbin:/bin';

/** Runs a command until it has ended and its output is closed. */
export function runToEnd(launch: Launch): Finished {
  const inner = innerCommand(launch, 'echo "pid $$" >&3; exec 2>&5 3>&- 5>&-');
  const timeout = launch.timeoutSeconds ? Math.ceil(launch.timeoutSeconds * 1000) : undefined;
  const options: SpawnSyncOptions & { detached: boolean } = {
    cwd: launch.cwd,
    env: inner.env,
    input: launch.input,
    stdio: [launch.input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe', 'pipe'],
    maxBuffer: MAX_OUTPUT_BYTES,
    timeout,
    killSignal: 'SIGKILL',
    // A process group of its own lets a timeout reach children whose parents have gone.
    detached: timeout !== undefined,
  };
  const child = spawnSync(SHELL, ['-c', outerScript(launch), 'sh', ...inner.argv], options);
  const report = String(child.output?.[3] ?? '');
  const pid = Number(/^pid (\d+)$/m.exec(report)?.[1] ?? 0);
  const ending = /^pid \d+\n(.*)^status (\d+)$/ms.exec(report);
  const problem = errorCode(child.error);
  const output = { pid, stdout: child.stdout as Buffer, stderr: child.stderr as Buffer };

  if (problem === 'ETIMEDOUT' || problem === 'ENOBUFS') {
    if (pid > 0 && !ending) signalTree(pid, 'SIGKILL');
    if (options.detached) killGroup(child.pid);
    if (problem === 'ETIMEDOUT') return { ...output, status: -9, timedOut: true };
    throw new CommandError(`The command was ended after it wrote more than ${MAX_OUTPUT_BYTES} bytes`);
  }
  if (pid === 0) {
    throw new CommandError(`Unable to start the command: ${report.split('\n', 1)[0] || problem || child.signal}`);
  }
  // A shell reports a signal as 128 plus its number, and remarks on it, which an exit status never makes it do.
  const [, remark, code] = ending ?? [];
  const status = code === undefined ? -9 : Number(code);
  return { ...output, status: remark && status > 128 ? 128 - status : status, timedOut: false };
}

/** Starts a command that outlives the job, and gives its pid. `leftover` is a file to remove when it ends. */
export function startDetached(launch: Launch, leftover?: string): number {
  const inner = innerCommand(launch, ':');
  const args =
    leftover === undefined ? ['exec "$@"', 'sh', ...inner.argv] : ['"$@"; rm -f -- "$0"', leftover, ...inner.argv];
  const child = spawn(SHELL, ['-c', ...args], { cwd: launch.cwd, env: inner.env, stdio: 'ignore', detached: true });
  // The missing pid below already tells of a failure.
  child.on('error', () => {}).unref();
  if (child.pid === undefined) throw new CommandError('Unable to start the command in the background');
  return child.pid;
}

/** Descriptor 3 carries the report, 4 the command's output and 5 its errors. */
function outerScript({ input, mergeStderr }: Launch): string {
  const feed = input === undefined ? '' : 'cat 2>/dev/null | ';
  const run = (redirections: string): string => `${feed}{ "$@" ${redirections}; echo "status $?" >&3; } 2>&3`;
  return mergeStderr ? `${run('5>&1')} | cat` : `{ ${run('5>&1 >&4 4>&-')} | cat >&2; } 4>&1 | cat`;
}

/** Names that a shell would refuse to export, or would act on. */
const UNEXPORTABLE = /\W|^\d|^_\d+$|^(?:E?UID|PPID|OPTIND|SHELLOPTS|BASHOPTS|BASH_VERSINFO)$/;

/**
 * Variables travel under neutral names: as arguments `ps` would show them, and under their own names a user's
 * `LD_PRELOAD` would act on the programs that still run as root.
 */
function innerCommand(launch: Launch, preamble: string): { argv: string[]; env: NodeJS.ProcessEnv } {
  const carriers = [...launch.env].map(([name, value], index) => ({
    carrier: `_${index}`,
    assignment: `${name}=${value}`,
    exportable: !UNEXPORTABLE.test(name),
  }));
  const references = (exportable: boolean): string =>
    carriers.flatMap((entry) => (entry.exportable === exportable ? `"$${entry.carrier}"` : [])).join(' ');
  const script = [
    preamble,
    launch.umask === undefined ? '' : `umask ${launch.umask.toString(8).padStart(3, '0')}`,
    // `env` also knows where to look for a program when there is no PATH.
    references(false) || !launch.env.has('PATH') ? `set -- /usr/bin/env -- ${references(false)} "$@"` : '',
    'unset PATH PWD OLDPWD SHLVL',
    references(true) && `export ${references(true)}`,
    `unset _ ${carriers.map(({ carrier }) => carrier).join(' ')}`,
    'exec "$@"',
  ].join('\n');
  return {
    argv: [...launch.switchUser, SHELL, '-c', script, 'sh', ...launch.argv],
    env: { PATH: SCRIPT_PATH, ...Object.fromEntries(carriers.map((entry) => [entry.carrier, entry.assignment])) },
  };
}

function killGroup(leader: number): void {
  try {
    process.kill(-leader, 'SIGKILL');
  } catch (error) {
    if (errorCode(error) !== 'ESRCH') throw error;
  }
}
