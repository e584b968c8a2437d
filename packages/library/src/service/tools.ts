// How package and service managers are run.
import { errorCode, type RunOptions, type RunResult, runProgram, which } from '@brine/host';
import { CommandError, type Context } from '@brine/plugin';
import { stripEnd, truthy } from '@brine/values';
import { isDirectory } from '../file/paths.ts';

export interface ToolOptions extends RunOptions {
  /** Runs it outside the minion's own unit, so that it survives a restart of the minion that it causes. */
  readonly scoped?: boolean;
}

export function isSystemdRunning(): boolean {
  return isDirectory('/run/systemd/system');
}

/** Runs a system tool. Its output loses trailing white space, as in Salt's results. */
export function runTool(context: Context, words: readonly string[], options: ToolOptions = {}): RunResult {
  const isScoped = options.scoped && isSystemdRunning() && truthy(context.call('config.get', ['systemd.scope', true]));
  const [name = '', ...args] = isScoped ? ['systemd-run', '--scope', '--quiet', ...words] : words;
  const program = which(name);
  if (!program) throw new CommandError(`Unable to run '${name}': it is not installed`);
  // Arguments stay out of the log: an option may hold a password.
  context.log.info(`Executing command '${words[0]}'`);
  try {
    const result = runProgram(program, args, { cwd: '/', ...options });
    return { ...result, stdout: stripEnd(result.stdout), stderr: stripEnd(result.stderr) };
  } catch (error) {
    if (errorCode(error) !== 'ETIMEDOUT') throw error;
    throw new CommandError(`'${words[0]}' timed out after ${options.timeoutSeconds} seconds`);
  }
}

/** What a tool that failed has to say. */
export function complaintOf({ status, stdout, stderr }: RunResult): string {
  return stderr || stdout || `The command ended with status ${status}`;
}

/** The output of a tool that must succeed. */
export function toolOutput(context: Context, words: readonly string[], options?: ToolOptions): string {
  const result = runTool(context, words, options);
  if (result.status !== 0) throw new CommandError(complaintOf(result));
  return result.stdout;
}

/** A user's word for a command line. Not every tool honours `--`, so one that looks like an option is refused. */
export function operand(word: string): string {
  if (word.startsWith('-')) throw new CommandError(`Invalid name '${word}': it must not start with a dash`);
  return word;
}
