import { statIfExists } from '@brine/host';
import {
  type Args,
  CommandError,
  defineState,
  type Foresight,
  failed,
  type Outcome,
  type Plan,
  param,
  type StateContext,
  StateFailure,
  succeeded,
} from '@brine/plugin';
import { Dict, SourceError, textAt, toBytes, truthy, type Value } from '@brine/values';
import { digestOf } from '../file/foresight.ts';
import { executeInRoot } from './chroot.ts';
import { type CommandResult, execute } from './execute.ts';
import { COMMAND_PARAMS, inOrder, toVariables } from './params.ts';
import { executeScript, readScript, SCRIPT_PARAMS } from './script.ts';
import { statefulOutcome } from './stateful.ts';

// The executor applies `umask`, to the state's checks as well.
const { cmd: _cmd, umask: _umask, python_shell: _pythonShell, ...OPTIONS } = COMMAND_PARAMS;
const SHARED = { ...OPTIONS, name: param.text(), env: param.value(null), stateful: param.value(false) };

const RUN_PARAMS = {
  ...SHARED,
  root: param.text(null),
  binds: param.texts(null),
  ignore_timeout: param.flag(false),
  kwargs: param.ignoredKeywords(),
};

const SCRIPT_STATE_PARAMS = {
  ...SHARED,
  source: param.text(null),
  args: SCRIPT_PARAMS.args,
  defaults: param.dict(null),
  context: param.dict(null),
  kwargs: param.keywords(),
};

function planRun(context: StateContext, args: Args<typeof RUN_PARAMS>): Outcome | Plan {
  const options = commandOptions(context, args);
  const dryRun = { comment: `Command "${args.name}" would have been executed`, changes: { cmd: args.name } };
  return planCommand(context, args, dryRun, (cmd) => {
    const command = { ...options, cmd };
    const ran = args.root ? executeInRoot(context, command, args.root, args.binds ?? []) : execute(context, command);
    const forgiven = args.ignore_timeout && ran.retcode === 1 && ran.stdout.includes('Timed out after');
    return { result: forgiven ? { ...ran, retcode: 0 } : ran, comment: `Command "${cmd}" run` };
  });
}

function planScript(context: StateContext, args: Args<typeof SCRIPT_STATE_PARAMS>): Outcome | Plan {
  const options = commandOptions(context, args);
  const dryRun = { comment: `Command '${args.name}' would have been executed`, renamed: true };
  const scriptFor = (name: string) => {
    const [, first = name, rest = null] = /^(\S+) (.+)/s.exec(name) ?? [];
    const source = args.source ?? first;
    return {
      ...options,
      source,
      args: truthy(args.args) ? args.args : rest,
      context: new Dict([...(args.defaults ?? []), ...(args.context ?? [])]),
      saltenv: context.saltenv,
    };
  };
  const unavailable = (source: string): string => `Unable to cache script ${source} from saltenv '${context.saltenv}'`;
  const foresee = (): Foresight => {
    const wanted = scriptFor(args.name);
    const script = readScript(context, wanted);
    return script
      ? { inputs: digestOf(toBytes(script.content)) }
      : { failure: `${unavailable(wanted.source)}: not found` };
  };
  return planCommand(context, args, { ...dryRun, foresee }, (name) => {
    const wanted = scriptFor(name);
    const result = executeScript(context, wanted);
    if (!result.cache_error) return { result, comment: `Command '${name}' run` };
    return { result, comment: unavailable(wanted.source), unreported: true };
  });
}

function commandOptions<A extends Args<typeof SHARED>>(context: StateContext, args: A) {
  const env = args.env === null ? null : toVariables(args.env);
  if (env === undefined) throw new StateFailure("Invalidly-formatted 'env' parameter. See documentation.");
  const shell = args.shell || (textAt(context.grains, 'shell') ?? null);
  return { ...args, env, shell, umask: null, python_shell: true };
}

interface DryRun extends Omit<Plan, 'apply'> {
  /** Whether the result takes the name of the command that `test_name` gives. */
  readonly renamed?: boolean;
}

interface Ran {
  readonly result: CommandResult;
  readonly comment: string;
  /** The command never started, so it has no report for `stateful`. */
  readonly unreported?: boolean;
}

function planCommand(
  context: StateContext,
  args: Args<typeof SHARED>,
  { renamed, ...dryRun }: DryRun,
  run: (name: string) => Ran,
): Outcome | Plan {
  const stateful = args.stateful === true || Array.isArray(args.stateful);
  const apply = (name: string): Outcome => {
    if (args.cwd && !statIfExists(args.cwd)?.isDirectory()) {
      return failed(`Desired working directory "${args.cwd}" is not available`);
    }
    try {
      const { result, comment, unreported } = run(name);
      return stateful && !unreported ? statefulOutcome(result) : { result: !result.retcode, comment, changes: result };
    } catch (error) {
      if (error instanceof CommandError || error instanceof SourceError) return failed(error.message);
      throw error;
    }
  };
  // The one case in which a dry run runs something: the command that the user wrote for that purpose.
  const testName = testCommand(args.stateful);
  if (testName !== undefined && context.test) {
    const outcome = { ...apply(testName), name: renamed ? testName : undefined };
    return outcome.result && outcome.changes ? { ...outcome, result: null } : outcome;
  }
  return { ...(stateful ? { comment: '', foresee: dryRun.foresee } : dryRun), apply: () => apply(args.name) };
}

function testCommand(stateful: Value): string | undefined {
  const [first] = Array.isArray(stateful) ? stateful : [];
  return first instanceof Dict ? textAt(first, 'test_name') : undefined;
}

const SUCCESS = 'success_retcodes success_stdout success_stderr';

export const runState = defineState({
  name: 'cmd.run',
  doc: 'Runs a shell command on every run, unless onlyif, unless or creates holds it back. With stateful, the command itself says whether it changed anything.',
  params: inOrder(
    RUN_PARAMS,
    `name cwd root runas password shell env prepend_path stateful output_loglevel hide_output timeout ignore_timeout
     use_vt ${SUCCESS}`,
  ),
  plan: planRun,
  onWatch: planRun,
});

export const waitState = defineState({
  name: 'cmd.wait',
  aliases: ['cmd.watch'],
  doc: 'Runs a shell command only when a state that it watches has changed.',
  params: inOrder(RUN_PARAMS, `name cwd root runas shell env stateful output_loglevel hide_output use_vt ${SUCCESS}`),
  plan: () => succeeded(''),
  onWatch: planRun,
});

export const scriptState = defineState({
  name: 'cmd.script',
  doc: 'Fetches a script, optionally renders it, and runs it. The words of name after the first are its arguments, unless args gives them.',
  params: inOrder(
    SCRIPT_STATE_PARAMS,
    `name source template cwd runas password shell env stateful timeout use_vt output_loglevel hide_output defaults
     context ${SUCCESS}`,
  ),
  plan: planScript,
  onWatch: planScript,
});

export const waitScriptState = defineState({
  name: 'cmd.wait_script',
  doc: 'Fetches and runs a script only when a state that it watches has changed.',
  params: inOrder(
    SCRIPT_STATE_PARAMS,
    `name source template cwd runas shell env stateful use_vt output_loglevel hide_output ${SUCCESS}`,
  ),
  plan: () => succeeded(''),
  onWatch: planScript,
});
