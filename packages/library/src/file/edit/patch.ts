import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { statIfExists, which } from '@brine/host';
import {
  type Args,
  CommandError,
  failed,
  type Outcome,
  param,
  type StateContext,
  StateFailure,
  succeeded,
} from '@brine/plugin';
import { dict, splitLines, str, truthy, type Value } from '@brine/values';
import type { CommandResult } from '../../cmd/execute.ts';
import { splitShellWords } from '../../cmd/shell-words.ts';
import { defineFileFunction, defineFileState, pathParam, warnOfStrays } from '../define.ts';
import { attempt } from '../errors.ts';
import { dirName, exists, isAbsolute, isDirectory, joinPath } from '../paths.ts';
import { runReported } from '../programs.ts';
import { openSource } from '../source/index.ts';
import { renderSource, templateVariables } from '../templates.ts';
import { writeContent } from '../write.ts';

function wordsOf(options: Value): string[] {
  return Array.isArray(options) ? options.map(str) : splitShellWords(str(options ?? ''));
}

function runPatch(target: string, patchFile: string, options: readonly string[]): CommandResult {
  if (!which('patch'))
    throw new CommandError("patch executable not found. Is the distribution's patch package installed?");
  const unless = (given: RegExp, option: string): string[] =>
    options.some((word) => given.test(word)) ? [] : [option];
  const where = isDirectory(target) ? ['-d', target, ...unless(/^(-p|--strip=)/, '--strip=0')] : ['--', target];
  const defaults = [...unless(/^(-N|--forward)$/, '--forward'), ...unless(/^(-r|--reject-file)/, '--reject-file=-')];
  return runReported('patch', [...options, ...defaults, '-i', patchFile, ...where]);
}

export const patchFunction = defineFileFunction({
  name: 'file.patch',
  doc: 'Runs the patch program on a file or a folder, and gives its output and exit status.',
  params: { originalfile: param.text(), patchfile: param.text(), options: param.value(''), dry_run: param.flag(false) },
  run(context, args) {
    const result = runPatch(args.originalfile, args.patchfile, [
      ...wordsOf(args.options),
      ...(args.dry_run ? ['--dry-run'] : []),
    ]);
    context.job.retcode = result.retcode ?? 0;
    return result;
  },
});

const params = {
  name: pathParam,
  source: param.value(null),
  source_hash: param.value(null),
  source_hash_name: param.text(null),
  skip_verify: param.flag(false),
  template: param.value(null),
  context: param.value(null),
  defaults: param.value(null),
  options: param.value(''),
  reject_file: param.text(null),
  strip: param.integer(null),
  saltenv: param.text(null),
  kwargs: param.keywords(),
};
type PatchArgs = Args<typeof params>;

/** The user's options, with the strip level apart: it is for a folder only, and not for the rejects. */
function readOptions(args: PatchArgs): { plain: string[]; strip: string[] } {
  const words = wordsOf(args.options)
    .join('\0')
    .replace(/(^|\0)--strip\0/g, '$1--strip=')
    .split('\0')
    .filter(Boolean);
  const refused = words.filter((word) => /^(-[Nro]|--forward|--reject-file|--output)/.test(word));
  if (refused.length > 0) throw new StateFailure(`The following CLI options are not allowed: ${refused.join(', ')}`);
  const isStrip = (word: string): boolean => /^(-p|--strip)/.test(word);
  const given = words.findLast(isStrip);
  const level = given === undefined ? args.strip : /^(?:-p|--strip=)(\d+)$/.exec(given)?.[1];
  if (level === undefined) {
    const option = given?.startsWith('-p') ? '-p' : '-strip';
    throw new StateFailure(
      `Invalid format for '${option}' CLI option. Consider using the 'strip' option for this state.`,
    );
  }
  return {
    plain: words.filter((word) => !isStrip(word)),
    strip: level !== null && isDirectory(args.name) ? [`-p${level}`] : [],
  };
}

function checkPaths({ name, reject_file }: PatchArgs): void {
  if (!which('patch')) throw new StateFailure('patch executable not found on minion');
  if (!isAbsolute(name)) throw new StateFailure(`${name} is not an absolute path`);
  if (!exists(name)) throw new StateFailure(`${name} does not exist`);
  if (reject_file === null) return;
  if (!isAbsolute(reject_file)) throw new StateFailure(`'${reject_file}' is not an absolute path`);
  if (!isDirectory(dirName(reject_file))) {
    throw new StateFailure(
      `Parent directory for reject_file '${reject_file}' either does not exist, or is not a directory`,
    );
  }
}

function fetchPatch(context: StateContext, args: PatchArgs): Buffer {
  const saltenv = args.saltenv ?? context.saltenv;
  const { source_hash: sourceHash, source_hash_name: sourceHashName, skip_verify: skipVerify } = args;
  const source = openSource(context, { source: args.source, sourceHash, sourceHashName, skipVerify, saltenv });
  if (!truthy(args.template)) return fs.readFileSync(source.fetch());
  return renderSource(context, source.url, source.fetch(), {
    engine: str(args.template),
    saltenv,
    variables: templateVariables(args),
  });
}

/** Gives `use` a private folder that holds the patch. */
function withPatchFile<T>(patch: Buffer, use: (patchFile: string, folder: string) => T): T {
  const folder = fs.mkdtempSync(joinPath(tmpdir(), '__salt.tmp.'));
  try {
    fs.writeFileSync(joinPath(folder, 'patch'), patch);
    return use(joinPath(folder, 'patch'), folder);
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

/** A trial has failed. If what it rejected can be reversed, the patch is in place already. */
function judgeRejects(context: StateContext, args: PatchArgs, trial: CommandResult, rejects: string): Outcome {
  if (!statIfExists(rejects)?.size || (trial.retcode === 2 && trial.stderr))
    return failed(trial.stderr || trial.stdout);
  const reversal = runPatch(args.name, rejects, [...readOptions(args).plain, '-R', '-f', '--dry-run']);
  if (reversal.retcode === 0) return succeeded('Patch was already applied');
  if (args.reject_file && !context.test) writeContent(args.reject_file, { path: rejects });
  const advice = args.reject_file
    ? ''
    : ' Run state again using the reject_file option to save rejects to a persistent file.';
  const margin = ' '.repeat(14);
  const { pid, retcode, stderr, stdout } = trial;
  const report = [
    ...dict({ pid, retcode, stderr, stdout: stdout.replaceAll(rejects, args.reject_file ?? rejects) }),
  ].flatMap(([key, value]) => [
    `${margin}${str(key)}:`,
    ...splitLines(str(value)).map((line) => `${margin}    ${line}`),
  ]);
  const verdict = `Patch would not apply cleanly, no changes made. Results of dry-run are below.${advice}`;
  return failed([verdict, '', `${margin}----------`, ...report].join('\n'));
}

export const patchState = defineFileState({
  name: 'file.patch',
  doc: 'Applies a patch to a file or a folder, if all of it applies cleanly and it has not been applied yet.',
  params,
  plan(context, args) {
    warnOfStrays(context, 'file.patch', params, args.kwargs, null);
    checkPaths(args);
    const { plain, strip } = readOptions(args);
    const patch = attempt('Unable to manage file', () => fetchPatch(context, args));
    const apply = (): Outcome => {
      const result = withPatchFile(patch, (patchFile) => runPatch(args.name, patchFile, [...plain, ...strip]));
      return result.retcode === 0
        ? succeeded('Patch successfully applied', result)
        : failed('Failed to apply patch', result);
    };
    return withPatchFile(patch, (patchFile, folder) => {
      const [rejects, output] = [joinPath(folder, 'rejects'), joinPath(folder, 'output')];
      const trial = runPatch(args.name, patchFile, [...plain, '-N', '-r', rejects, '-o', output, ...strip]);
      if (trial.retcode !== 0) return judgeRejects(context, args, trial, rejects);
      return { comment: 'The patch would be applied', changes: trial, apply };
    });
  },
});
