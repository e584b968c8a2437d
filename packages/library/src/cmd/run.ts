import { CommandError, defineFunction, param } from '@brine/plugin';
import { executeForFunction } from './execute.ts';
import { COMMAND_PARAMS, inOrder } from './params.ts';

const PARAMS = { ...COMMAND_PARAMS, kwargs: param.ignoredKeywords() };
const MERGED_PARAMS = { ...PARAMS, redirect_stderr: param.flag(true), raise_err: param.flag(false) };

const WHO = 'cmd cwd stdin runas group shell';
const HOW = `env clean_env template rstrip umask output_encoding output_loglevel log_callback hide_output timeout
  reset_system_locale ignore_retcode saltenv use_vt`;
const SUCCESS = 'success_retcodes success_stdout success_stderr';

function defineMerged(name: string, doc: string, order: string, python_shell: boolean | null) {
  return defineFunction({
    name,
    doc,
    params: inOrder(MERGED_PARAMS, order),
    run(context, args) {
      const result = executeForFunction(context, name, { ...args, python_shell: args.python_shell ?? python_shell });
      if (args.raise_err && result.retcode && !args.ignore_retcode) throw new CommandError(result.stdout);
      return result.stdout;
    },
  });
}

export const run = defineMerged(
  'cmd.run',
  'Runs a command and returns its output and errors as one text. As a job of its own the command goes through a shell; from a template or a module, only with python_shell.',
  `${WHO} python_shell ${HOW} redirect_stderr bg password encoded_cmd raise_err prepend_path ${SUCCESS}`,
  null,
);

export const shell = defineMerged(
  'cmd.shell',
  'Runs a command through a shell and returns its output and errors as one text.',
  `${WHO} ${HOW} bg password prepend_path ${SUCCESS}`,
  true,
);

export const runStdout = defineFunction({
  name: 'cmd.run_stdout',
  doc: 'Runs a command and returns its standard output.',
  params: inOrder(PARAMS, `${WHO} python_shell ${HOW} password prepend_path ${SUCCESS}`),
  run: (context, args) => executeForFunction(context, 'cmd.run_stdout', args).stdout,
});

export const runStderr = defineFunction({
  name: 'cmd.run_stderr',
  doc: 'Runs a command and returns its standard error.',
  params: runStdout.params,
  run: (context, args) => executeForFunction(context, 'cmd.run_stderr', args).stderr,
});

export const runAll = defineFunction({
  name: 'cmd.run_all',
  doc: 'Runs a command and returns its pid, retcode, stdout and stderr.',
  params: inOrder(PARAMS, `${WHO} python_shell ${HOW} redirect_stderr password encoded_cmd prepend_path ${SUCCESS}`),
  run: (context, args) => executeForFunction(context, 'cmd.run_all', args),
});

export const retcode = defineFunction({
  name: 'cmd.retcode',
  doc: 'Runs a command and returns its exit status.',
  params: inOrder(
    // Salt hands a state's `root` to its checks, which do not use it.
    { ...PARAMS, redirect_stderr: param.flag(true), root: param.value(null) },
    `${WHO} python_shell env clean_env template umask output_encoding output_loglevel log_callback timeout
     reset_system_locale ignore_retcode saltenv use_vt password ${SUCCESS}`,
  ),
  run: (context, args) => executeForFunction(context, 'cmd.retcode', args).retcode,
});

export const runBackground = defineFunction({
  name: 'cmd.run_bg',
  doc: 'Starts a command, leaves it running and returns its pid. Its output is discarded.',
  params: inOrder(
    PARAMS,
    `cmd cwd runas group shell python_shell env clean_env template umask timeout output_encoding output_loglevel
     log_callback reset_system_locale ignore_retcode saltenv password prepend_path ${SUCCESS}`,
  ),
  run: (context, args) => ({ pid: executeForFunction(context, 'cmd.run_bg', { ...args, bg: true }).pid }),
});
