import { rmSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { runProgram, which } from '@brine/host';
import { type Args, CommandError, type Context, defineFunction, param } from '@brine/plugin';
import { textAt } from '@brine/values';
import { runProgramAs } from '../cmd/run-as.ts';
import { isFile, isTaken } from '../file/paths.ts';
import { withRetcode } from './pip-functions.ts';
import { listParam, optionWords, type Report, reportOf } from './shared.ts';

const text = param.text(null);
const flag = param.flag(false);

export const createParams = {
  path: param.text(),
  venv_bin: text,
  system_site_packages: flag,
  // Salt too does nothing for these two with any virtualenv since 1.10, which installs both itself.
  distribute: flag,
  clear: flag,
  python: text,
  extra_search_dir: listParam(null),
  never_download: param.flag(null),
  prompt: text,
  pip: flag,
  symlinks: param.flag(null),
  upgrade: param.flag(null),
  user: text,
  use_vt: flag,
  saltenv: param.text('base'),
  kwargs: param.ignoredKeywords(),
};

type CreateArgs = Omit<Args<typeof createParams>, 'pip' | 'saltenv'>;

function creatorCommand(context: Context, args: CreateArgs): string[] {
  const { python, never_download } = args;
  const chosen = args.venv_bin ?? textAt(context.pillar, 'venv_bin') ?? textAt(context.opts, 'venv_bin');
  const tool = chosen ?? (which('virtualenv') ? 'virtualenv' : 'venv');
  const isInterpreter = /^(python|pypy)[\d.]*$/.test(basename(tool));
  const isVirtualenv = !isInterpreter && !basename(tool).includes('venv');
  if (python && !which(python)) throw new CommandError(`Cannot find requested python (${python}).`);
  if (python && isInterpreter) {
    throw new CommandError('Pass the target interpreter either as `venv_bin` or as `python`, not both.');
  }
  const foreign = isVirtualenv ? (['upgrade', 'symlinks'] as const) : (['extra_search_dir', 'never_download'] as const);
  const refused = foreign.find((key) => args[key] !== null) ?? (python && !isVirtualenv && tool !== 'venv' && 'python');
  if (refused) {
    throw new CommandError(
      `The \`${refused}\`(\`--${refused.replaceAll('_', '-')}\`) option is not supported by '${tool}'`,
    );
  }
  const program = tool === 'venv' ? (python ?? 'python3') : tool;
  if (!which(program)) throw new CommandError(`Unable to run '${program}': command not found`);
  const own = isVirtualenv
    ? {
        python,
        'extra-search-dir': args.extra_search_dir,
        'never-download': never_download,
        download: never_download === false,
      }
    : { upgrade: args.upgrade, symlinks: args.symlinks };
  return [program, ...(tool === 'venv' || isInterpreter ? ['-m', 'venv'] : []), ...optionWords(own)];
}

export function createEnvironment(context: Context, args: CreateArgs): Report {
  const { prompt, clear, user } = args;
  const path = resolve(args.path);
  const [program = '', ...words] = creatorCommand(context, args);
  const common = optionWords({ prompt, clear, 'system-site-packages': args.system_site_packages });
  const existed = isTaken(path);
  const report = reportOf(runProgramAs(program, [...words, ...common, path], { user }));
  // Half an environment would pass for a whole one on the next run.
  if (report.retcode !== 0 && !existed) rmSync(path, { recursive: true, force: true });
  return report;
}

export const virtualenvFunctions = [
  defineFunction({
    name: 'virtualenv.create',
    doc: "Creates a Python virtual environment with `venv_bin`: by default virtualenv if it is installed, or else Python's venv.",
    params: createParams,
    run: (context, args) => withRetcode(context, createEnvironment(context, args)),
  }),
  defineFunction({
    name: 'virtualenv.get_site_packages',
    doc: "Gives the folder that holds a virtual environment's packages.",
    params: { venv: param.text() },
    run(_, { venv }) {
      const python = join(resolve(venv), 'bin/python');
      if (!isFile(python))
        throw new CommandError(`Path '${venv}' does not appear to be a virtualenv: bin/python not found.`);
      const { status, stdout, stderr } = runProgram(python, [
        '-I',
        '-c',
        'import sysconfig; print(sysconfig.get_path("purelib"))',
      ]);
      if (status !== 0) throw new CommandError(`${stdout}\n${stderr}`);
      return stdout.trimEnd();
    },
  }),
];
