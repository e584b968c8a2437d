import { isLogLevel, LOG_LEVELS, type LogLevel } from '@brine/host';
import { CommandError, type Context, InvocationError } from '@brine/plugin';
import { fnmatch, sequenceItems, str, stripEnd, textsAt, truthy } from '@brine/values';
import { runToEnd, startDetached } from './launch.ts';
import type { CommandArgs } from './params.ts';
import { effectiveUser, prepareLaunch, renderCommand } from './prepare.ts';

export type CommandResult = {
  readonly pid: number;
  /** Null for a command that was left running. */
  readonly retcode: number | null;
  readonly stdout: string;
  readonly stderr: string;
};

/** Runs a command with Salt's arguments. `leftover` is a file to remove when a background command ends. */
export function execute(context: Context, given: CommandArgs, leftover?: string): CommandResult {
  const args = renderCommand(context, given);
  const successes = (args.success_retcodes ?? []).map(Number);
  if (!successes.every(Number.isInteger)) throw new InvocationError('success_retcodes must be a list of integers');
  const level = outputLevel(context, args.output_loglevel);
  const decode = decoder(args);
  const launch = prepareLaunch(context, args);
  if (args.use_vt) context.log.warnOnce('use_vt has no effect in Brine: commands run without a terminal');
  if (level !== 'quiet') {
    const user = effectiveUser(context, args.runas);
    const who = user ? `as user '${user}' ` : '';
    context.log.info(`Executing command '${programName(args)}' ${who}in directory '${launch.cwd}'`);
  }
  if (args.bg) return { pid: startDetached(launch, leftover), retcode: null, stdout: '', stderr: '' };

  const { pid, status, timedOut, ...output } = runToEnd(launch);
  if (timedOut) {
    return { stdout: `${launch.shown} : Timed out after ${str(args.timeout)} seconds`, stderr: '', retcode: 1, pid };
  }
  const [stdout, stderr] = [decode(output.stdout), decode(output.stderr)];
  const excused =
    successes.includes(status) ||
    args.success_stdout?.some((text) => stdout.includes(text)) ||
    args.success_stderr?.some((text) => stderr.includes(text));
  const result = { pid, retcode: excused ? 0 : status, stdout, stderr };
  if (level !== 'quiet') logResult(context, args, level, result);
  return args.hide_output ? { ...result, stdout: '', stderr: '' } : result;
}

/** `execute` for the function `name`, which gives the job the command's return code. */
export function executeForFunction(context: Context, name: string, given: CommandArgs): CommandResult {
  const args = renderCommand(context, given);
  checkIfPublished(context, name, args.cmd);
  // A command that an operator sends is shell text. One from a template or another module is not, unless it says so.
  const python_shell = args.python_shell ?? (isPublished(context, name) || context.opts.get('cmd_safe') === false);
  return reportToJob(context, args, execute(context, { ...args, python_shell }));
}

export function reportToJob<R extends CommandResult>(
  context: Context,
  args: { ignore_retcode: boolean },
  result: R,
): R {
  context.job.retcode = args.ignore_retcode ? 0 : (result.retcode ?? 0);
  return result;
}

function isPublished(context: Context, name: string): boolean {
  return textsAt(context.job.publication, 'fun').includes(name);
}

/** Holds a command that is sent as a job to the minion's lists of allowed and forbidden commands. */
export function checkIfPublished(context: Context, name: string, words: string | string[]): void {
  if (!isPublished(context, name)) return;
  const command = [words].flat().join(' ');
  const matchesList = (option: string): boolean | undefined => {
    const globs = context.call('config.get', [option]);
    return truthy(globs) ? (sequenceItems(globs) ?? [globs]).some((glob) => fnmatch(command, str(glob))) : undefined;
  };
  if (matchesList('cmd_blacklist_glob') === true || matchesList('cmd_whitelist_glob') === false) {
    throw new CommandError(`The shell command "${command}" is not permitted`);
  }
}

function outputLevel(context: Context, given: string): LogLevel {
  const level = given.toLowerCase();
  if (isLogLevel(level)) return level;
  // Salt falls back to `info`, which would log the output of a command that was meant to be quiet.
  context.warn(`'${given}' is not a log level, so the command's output is not logged.`);
  return 'quiet';
}

function decoder({ output_encoding, rstrip }: CommandArgs): (bytes: Buffer) => string {
  const strip = rstrip ? stripEnd : (text: string): string => text;
  const encoding = output_encoding?.toLowerCase().replaceAll('_', '-') ?? 'utf-8';
  if (/^utf-?8$/.test(encoding)) return (bytes) => strip(bytes.toString());
  // The web's decoders take this name to mean Windows-1252.
  if (/^(?:latin-?1|iso-?8859-1)$/.test(encoding)) return (bytes) => strip(bytes.toString('latin1'));
  try {
    const textDecoder = new TextDecoder(encoding);
    return (bytes) => strip(textDecoder.decode(bytes));
  } catch {
    throw new InvocationError(`Unknown output_encoding '${output_encoding}'`);
  }
}

/** Only the first word is logged, and not the value of an assignment: the rest may hold secrets. */
function programName({ cmd }: CommandArgs): string {
  return /[^\s=]+/.exec([cmd].flat()[0] ?? '')?.[0] ?? '';
}

function logResult(context: Context, args: CommandArgs, level: LogLevel, result: CommandResult): void {
  const failed = result.retcode !== 0 && !args.ignore_retcode;
  if (failed) context.log.error(`Command '${programName(args)}' failed with return code: ${result.retcode}`);
  const outputLevel = failed && LOG_LEVELS[level] < LOG_LEVELS.error ? 'error' : level;
  for (const part of ['stdout', 'stderr', 'retcode'] as const) {
    if (result[part]) context.log.log(outputLevel, `${part}: ${result[part]}`);
  }
}
