import { resolve } from 'node:path';
import { expandGlob, which } from '@brine/host';
import { CommandError, type Context, defineFunction, InvocationError, param, paramKind } from '@brine/plugin';
import { compileGlob, hasGlob, sequenceItems, splitLines, str } from '@brine/values';
import { defaultDirectory, resolveIdentity } from '../cmd/identity.ts';
import { runProgramAs } from '../cmd/run-as.ts';
import { splitShellWords } from '../cmd/shell-words.ts';
import { trimParam } from './extracted-params.ts';
import { trimmed } from './open.ts';
import { unzipEnvironment } from './zip.ts';

// The functions that run an archiver and give the lines that it printed.

export const namesParam = paramKind<string[], never>('a list, or names between commas', (value) =>
  (
    sequenceItems(value) ??
    str(value)
      .split(',')
      .map((name) => name.trim())
  ).map(str),
);

export const template = param.text(null);
export const runas = param.text(null);
const cwd = param.text(null);

export function rendered(context: Context, source: string, engine: string | null): string {
  return engine ? context.renderer.renderText({ source, saltenv: 'base' }, engine) : source;
}

/** A path that a program cannot take for an option. */
const inert = (path: string): string => (path.startsWith('-') ? `./${path}` : path);

export function expandSources(sources: readonly string[] | null, folder: string | null): string[] {
  const base = resolve(folder ?? '.').replace(/\/?$/, '/');
  return (sources ?? []).flatMap((source) => {
    if (!hasGlob(source)) return inert(source);
    const paths = expandGlob(resolve(base, source), compileGlob);
    return source.startsWith('/') ? paths : paths.map((path) => inert(path.replace(base, '')));
  });
}

interface Setting {
  readonly template: string | null;
  readonly runas: string | null;
  readonly cwd?: string | null;
  readonly password?: string | null;
}

function run(context: Context, [program = '', ...words]: readonly string[], setting: Setting) {
  const { status, stdout, stderr } = runProgramAs(
    which(program) ?? program,
    words.map((word) => rendered(context, word, setting.template)),
    {
      user: setting.runas,
      cwd: setting.cwd ? rendered(context, setting.cwd, setting.template) : undefined,
      env: program === 'unzip' ? unzipEnvironment(setting.password ?? null) : {},
    },
  );
  if (status !== 0) context.job.retcode = status;
  return { status, lines: splitLines((stdout + stderr).trimEnd()) };
}

function sourcesOf(args: Setting & { readonly sources: string[] | null }): string[] {
  return expandSources(args.sources, args.cwd ?? defaultDirectory(resolveIdentity(args.runas).user));
}

export const needs = (program: string) => (): string | undefined =>
  which(program) ? undefined : `The '${program}' binary was not found in $PATH.`;

const tar = defineFunction({
  name: 'archive.tar',
  doc: 'Runs tar with these options on an archive, to pack `sources` or to unpack into `dest`.',
  params: { options: param.text(), tarfile: param.text(), sources: namesParam(null), dest: cwd, cwd, template, runas },
  unavailable: needs('tar'),
  run(context, args) {
    if (!args.options) throw new InvocationError('Tar options can not be empty');
    const words = [...args.options.trim().split(/\s+/), inert(args.tarfile), ...(args.dest ? ['-C', args.dest] : [])];
    return run(context, ['tar', ...words, ...sourcesOf(args)], args).lines;
  },
});

const gzip = defineFunction({
  name: 'archive.gzip',
  doc: 'Compresses a file with gzip.',
  params: { sourcefile: param.text(), template, runas, options: param.text(null) },
  unavailable: needs('gzip'),
  run: (context, args) =>
    run(context, ['gzip', ...splitShellWords(args.options ?? ''), '--', args.sourcefile], args).lines,
});

const gunzip = defineFunction({
  name: 'archive.gunzip',
  doc: 'Decompresses a file with gunzip.',
  params: { gzipfile: param.text(), template, runas, options: param.text(null) },
  unavailable: needs('gunzip'),
  run: (context, args) =>
    run(context, ['gunzip', ...splitShellWords(args.options ?? ''), '--', args.gzipfile], args).lines,
});

const cmdZip = defineFunction({
  name: 'archive.cmd_zip',
  doc: 'Adds files and folders to a zip archive with the zip program.',
  params: { zip_file: param.text(), sources: namesParam(), template, cwd, runas },
  unavailable: needs('zip'),
  run: (context, args) => run(context, ['zip', '-r', inert(args.zip_file), ...sourcesOf(args)], args).lines,
});

export const unzipParams = {
  zip_file: param.text(),
  dest: param.text(),
  excludes: namesParam(null),
  options: param.text(null),
  template,
  runas,
  trim_output: trimParam,
  password: param.text(null),
};

const cmdUnzip = defineFunction({
  name: 'archive.cmd_unzip',
  doc: 'Unpacks a zip archive with the unzip program.',
  params: unzipParams,
  unavailable: needs('unzip'),
  run(context, args) {
    const excludes = args.excludes ? ['-x', ...args.excludes] : [];
    const words = [...splitShellWords(args.options ?? ''), inert(args.zip_file), '-d', args.dest, ...excludes];
    const { status, lines } = run(context, ['unzip', ...words], args);
    if (status !== 0) throw new CommandError(lines.join('\n'));
    return trimmed(lines, args.trim_output);
  },
});

export const archiverFunctions = [tar, gzip, gunzip, cmdZip, cmdUnzip];
