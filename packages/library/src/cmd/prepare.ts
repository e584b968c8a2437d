import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { statIfExists, which } from '@brine/host';
import { CommandError, type Context } from '@brine/plugin';
import { type Dict, numeric, repr, SourceError, str, textAt } from '@brine/values';
import {
  defaultDirectory,
  defaultShell,
  type Identity,
  loginEnvironment,
  ownEnvironment,
  resolveIdentity,
} from './identity.ts';
import type { Launch } from './launch.ts';
import type { CommandArgs } from './params.ts';
import { splitShellWords } from './shell-words.ts';

/** The user that was asked for, or else the one that the running state's global `runas` names. */
export function effectiveUser(context: Context, runas: string | null): string | null {
  return runas ?? textAt(context.opts, '__runas__') ?? null;
}

/** Checks Salt's arguments and turns them into a process to start. `shown` is the command as Salt quotes it. */
export function prepareLaunch(context: Context, args: CommandArgs): Launch & { readonly shown: string } {
  const shell = args.shell || defaultShell();
  if (!shell.includes('/') || !which(shell)) throw new CommandError(`The shell ${shell} is not available`);
  const identity = resolveIdentity(effectiveUser(context, args.runas), args.group);
  const cwd = args.cwd || defaultDirectory(identity.user);
  const umask = parseUmask(args.umask);
  if (!isAbsolute(cwd) || !statIfExists(cwd)?.isDirectory()) {
    throw new CommandError(`Specified cwd '${cwd}' either not absolute or does not exist`);
  }
  const words = args.python_shell || Array.isArray(args.cmd) ? args.cmd : splitShellWords(args.cmd);
  const stdin = args.stdin === null || args.stdin instanceof Uint8Array ? args.stdin : str(args.stdin);
  const launch = {
    shown: str(words),
    argv: args.python_shell ? [shell, '-c', ...[words].flat()] : [words].flat(),
    cwd,
    env: environment(context, args, identity, shell),
    switchUser: identity.switchUser,
    umask,
    input: typeof stdin === 'string' && !args.stdin_raw_newlines ? stdin.replaceAll('\\n', '\n') : (stdin ?? undefined),
    mergeStderr: args.redirect_stderr,
    timeoutSeconds: Number(numeric(args.timeout) ?? 0),
  };
  const obstacle = findObstacle(launch);
  if (obstacle) {
    const shown = args.output_loglevel === 'quiet' ? 'REDACTED' : launch.shown;
    throw new CommandError(`Unable to run command '${shown}' in '${cwd}', reason: ${obstacle}`);
  }
  return launch;
}

function parseUmask(text: string | null): number | undefined {
  if (text === null) return undefined;
  if (/^0*$/.test(text)) throw new CommandError('Zero umask is not allowed.');
  if (!/^0*[0-7]{1,3}$/.test(text)) throw new CommandError(`Invalid umask: '${text}'`);
  return Number.parseInt(text, 8);
}

const LOCALE_VARIABLES = `LC_CTYPE LC_NUMERIC LC_TIME LC_COLLATE LC_MONETARY LC_MESSAGES LC_PAPER LC_NAME LC_ADDRESS
  LC_TELEPHONE LC_MEASUREMENT LC_IDENTIFICATION LANGUAGE`;

function environment(context: Context, args: CommandArgs, { user }: Identity, shell: string): Map<string, string> {
  const login = user && loginEnvironment(user, shell);
  if (user && !login) context.log.error(`Environment could not be retrieved for user '${user.name}'`);
  const locale = args.reset_system_locale ? LOCALE_VARIABLES.split(/\s+/) : [];
  const env = new Map([
    ...(args.clean_env ? [] : ownEnvironment()),
    ...locale.map((name) => [name, 'C'] as const),
    ...(login ?? []),
    ...(args.env ?? []),
  ]);
  if (user) env.set('USER', user.name).set('HOME', user.home);
  if (args.prepend_path) env.set('PATH', `${args.prepend_path}:${env.get('PATH') ?? DEFAULT_PATH}`);
  return env;
}

const DEFAULT_PATH = '/bin:/usr/bin';

/** Why the program cannot be started, in the system's words. */
function findObstacle({ argv, cwd, env }: Launch): string | undefined {
  const [program] = argv;
  if (!program) return 'the command is empty';
  if ([...argv, ...env.keys(), ...env.values()].some((text) => text.includes('\0'))) return 'embedded null byte';
  if ([...env.keys()].some((name) => name === '' || name.includes('='))) return 'illegal environment variable name';
  const folders = program.includes('/') ? [''] : (env.get('PATH') ?? DEFAULT_PATH).split(':');
  const candidates = folders.map((folder) => resolve(cwd, folder, program));
  if (candidates.some((path) => which(path))) return undefined;
  const reason = candidates.some(existsSync) ? '[Errno 13] Permission denied' : '[Errno 2] No such file or directory';
  return `${reason}: ${repr(program)}`;
}

/** Renders the command and its directory, when `template` names an engine. */
export function renderCommand(context: Context, args: CommandArgs): CommandArgs {
  if (!args.template) return args;
  const render = templateRenderer(context, args);
  try {
    const cmd = Array.isArray(args.cmd) ? args.cmd.map((word) => render(word)) : render(args.cmd);
    return { ...args, cmd, cwd: args.cwd && render(args.cwd), template: null };
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    throw new CommandError(`Failed to execute cmd with error: ${error.reason}`);
  }
}

type TemplateArgs = Pick<CommandArgs, 'template' | 'saltenv' | 'pillarenv' | 'pillar' | 'pillar_override'>;

export function saltenvOf(context: Context, { saltenv }: Pick<CommandArgs, 'saltenv'>): string {
  return saltenv ?? textAt(context.opts, 'saltenv') ?? 'base';
}

export function templateRenderer(
  context: Context,
  args: TemplateArgs,
): (source: string | Uint8Array, path?: string, variables?: Dict) => string {
  const override = args.pillar_override ?? args.pillar;
  const { renderer } =
    args.pillarenv === null && override === null
      ? context
      : context.derive({ pillar: context.minion.compilePillar({ pillarenv: args.pillarenv, override }) });
  const saltenv = saltenvOf(context, args);
  return (source, path, variables) => renderer.renderText({ source, path, saltenv, variables }, args.template ?? '');
}
