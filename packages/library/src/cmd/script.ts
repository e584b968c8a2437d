import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { extname, isAbsolute, join } from 'node:path';
import { findUser, statIfExists } from '@brine/host';
import { type Args, CommandError, type Context, defineFunction, param } from '@brine/plugin';
import { Dict, sequenceItems, str, toBytes, truthy, type Value } from '@brine/values';
import { fetchSource } from '../file/source/index.ts';
import { type CommandResult, checkIfPublished, execute, reportToJob } from './execute.ts';
import { defaultShell } from './identity.ts';
import { COMMAND_PARAMS, type CommandArgs, inOrder } from './params.ts';
import { effectiveUser, saltenvOf, templateRenderer } from './prepare.ts';
import { splitShellWords } from './shell-words.ts';

const { cmd: _, ...OPTIONS } = COMMAND_PARAMS;

export const SCRIPT_PARAMS = {
  ...OPTIONS,
  source: param.text(),
  args: param.value(null),
  context: param.dict(null),
  kwargs: param.keywords(),
};

export type ScriptResult = CommandResult & { readonly cache_error?: true };

/** Fetches a script and renders it if asked. Unknown keywords are the template's variables. */
export function readScript(context: Context, args: Args<typeof SCRIPT_PARAMS>) {
  const cached = fetchSource(context, args.source, { saltenv: saltenvOf(context, args) });
  if (cached === undefined || !statIfExists(cached)?.isFile()) return undefined;
  const path = args.source.replace(/^salt:\/\/|\?.*/g, '');
  const variables = args.kwargs.copy().update(args.context ?? new Dict());
  const source = fs.readFileSync(cached);
  return { path, content: args.template ? templateRenderer(context, args)(source, path, variables) : source };
}

/** Runs a private copy of a script. */
export function executeScript(context: Context, args: Args<typeof SCRIPT_PARAMS>): ScriptResult {
  const script = readScript(context, args);
  if (!script) return { pid: 0, retcode: 1, stdout: '', stderr: '', cache_error: true };
  const { path, content } = script;
  const words = scriptArguments(args.args);
  // A script lies in its working directory, which is how users get around a /tmp that forbids execution.
  const file = { folder: args.cwd || tmpdir(), suffix: extname(path), content };
  const start = toBytes(content).toString('latin1', 0, 4);
  const interpreter = start.startsWith('#!') || start === '\x7fELF' ? [] : [args.shell || defaultShell()];
  return executeFile(context, { ...args, template: null }, file, (copy) => [...interpreter, copy, ...words]);
}

function scriptArguments(given: Value): string[] {
  if (typeof given === 'string') return splitShellWords(given);
  return given === null ? [] : (sequenceItems(given) ?? [given]).map(str);
}

interface TemporaryFile {
  readonly folder: string;
  readonly suffix: string;
  readonly content: string | Uint8Array;
}

/** Writes a file that only the command's user can read, runs the command that `command` makes of it, and removes it. */
function executeFile(
  context: Context,
  args: Omit<CommandArgs, 'cmd'>,
  { folder, suffix, content }: TemporaryFile,
  command: (path: string) => string[],
): CommandResult {
  if (args.cwd && !(isAbsolute(args.cwd) && statIfExists(args.cwd)?.isDirectory())) {
    throw new CommandError(`Specified cwd '${args.cwd}' either not absolute or does not exist`);
  }
  const path = join(folder, `__salt.tmp.${randomBytes(8).toString('hex')}${suffix}`);
  const fd = fs.openSync(path, 'wx', 0o500);
  let leftRunning = false;
  try {
    fillAndClose(fd, content, effectiveUser(context, args.runas));
    const result = execute(context, { ...args, cmd: command(path), python_shell: false }, path);
    leftRunning = args.bg;
    return result;
  } finally {
    if (!leftRunning) fs.rmSync(path, { force: true });
  }
}

function fillAndClose(fd: number, content: string | Uint8Array, owner: string | null): void {
  try {
    fs.writeFileSync(fd, content);
    fs.fchmodSync(fd, 0o500);
    const user = owner && process.geteuid?.() === 0 ? findUser(owner) : undefined;
    if (user) fs.fchownSync(fd, user.uid, -1);
  } finally {
    fs.closeSync(fd);
  }
}

const FIRST = 'source args cwd stdin runas group shell python_shell env template umask';
const SUCCESS = 'success_retcodes success_stdout success_stderr';

function scriptForFunction(context: Context, name: string, args: Args<typeof SCRIPT_PARAMS>): ScriptResult {
  checkIfPublished(context, name, [args.source, ...scriptArguments(args.args)]);
  return reportToJob(context, args, executeScript(context, args));
}

export const script = defineFunction({
  name: 'cmd.script',
  doc: 'Fetches a script, optionally renders it, and runs it. Returns its pid, retcode, stdout and stderr.',
  params: inOrder(
    SCRIPT_PARAMS,
    `${FIRST} output_encoding output_loglevel log_callback hide_output timeout reset_system_locale saltenv use_vt bg
     password ${SUCCESS}`,
  ),
  run: (context, args) => scriptForFunction(context, 'cmd.script', args),
});

export const scriptRetcode = defineFunction({
  name: 'cmd.script_retcode',
  doc: 'Fetches a script, renders it with Jinja unless told otherwise, runs it and returns its exit status.',
  params: inOrder(
    { ...SCRIPT_PARAMS, template: param.value('jinja') },
    `${FIRST} timeout reset_system_locale saltenv output_encoding output_loglevel log_callback use_vt password ${SUCCESS}`,
  ),
  run(context, args) {
    const template = truthy(args.template) ? str(args.template) : null;
    return scriptForFunction(context, 'cmd.script_retcode', { ...args, template }).retcode;
  },
});

const CODE_PARAMS = inOrder(
  { ...OPTIONS, lang: param.text(), code: param.text(), args: param.value(null), kwargs: param.ignoredKeywords() },
  'lang code cwd args',
);

function executeCode(context: Context, name: string, args: Args<typeof CODE_PARAMS>): CommandResult {
  const words = typeof args.args === 'string' ? [args.args] : scriptArguments(args.args);
  const file = { folder: tmpdir(), suffix: '', content: args.code };
  const result = executeFile(context, args, file, (path) => {
    const command = [args.lang, path, ...words];
    checkIfPublished(context, name, command);
    return command;
  });
  return reportToJob(context, args, result);
}

export const execCode = defineFunction({
  name: 'cmd.exec_code',
  doc: 'Runs source code with the interpreter that lang names, and returns its standard output.',
  params: CODE_PARAMS,
  run: (context, args) => executeCode(context, 'cmd.exec_code', args).stdout,
});

export const execCodeAll = defineFunction({
  name: 'cmd.exec_code_all',
  doc: 'Runs source code with the interpreter that lang names, and returns its pid, retcode, stdout and stderr.',
  params: CODE_PARAMS,
  run: (context, args) => executeCode(context, 'cmd.exec_code_all', args),
});
