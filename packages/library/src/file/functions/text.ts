import * as fs from 'node:fs';
import { type Args, CommandError, type Context, InvocationError, param } from '@brine/plugin';
import { compileRegex, fnmatch, parseRegexFlags, sequenceItems, str, toBytes } from '@brine/values';
import type { CommandResult } from '../../cmd/execute.ts';
import { splitShellWords } from '../../cmd/shell-words.ts';
import { fromByteText, universalLinesOf } from '../content.ts';
import { defineFileFunction, pathParam } from '../define.ts';
import { appendLines, joinLines } from '../edit/append.ts';
import { keepCopy, readByteText, stripStart, writeByteText } from '../edit/text-file.ts';
import { decodeText } from '../encodings.ts';
import { exists, expandGlob, isFile } from '../paths.ts';
import { runReported } from '../programs.ts';
import { rewriteFile } from '../write.ts';

/** Lines come one to an argument, or as `args=[...]`, which keeps the command line from taking `a=b` for a keyword. */
const lineParams = { path: pathParam, lines: param.rest(), kwargs: param.ignoredKeywords(), args: param.value(null) };

function linesGiven({ lines, args }: Args<typeof lineParams>): string[] {
  return (args === null ? lines : (sequenceItems(args) ?? [args])).map(str);
}

function withFile<T>(path: string, flags: number, use: (fd: number) => T): T {
  const fd = fs.openSync(path, flags);
  try {
    return use(fd);
  } finally {
    fs.closeSync(fd);
  }
}

function readRange(path: string, size: number, offset: number): Buffer {
  const buffer = Buffer.alloc(size);
  return withFile(path, fs.constants.O_RDONLY, (fd) => buffer.subarray(0, fs.readSync(fd, buffer, 0, size, offset)));
}

const textOf = (path: string): string => fromByteText(readByteText(path));

/** The job fails when the program does, as with `cmd.run_all`. */
function reported(context: Context, result: CommandResult): CommandResult {
  context.job.retcode = result.retcode ?? 0;
  return result;
}

function escapeForSed(text: string, escapeAll = false): string {
  return text.replace(escapeAll ? /[/^.[$()|*+?{]/g : /\//g, '\\$&');
}

const sedAddress = (limit: string, escapeAll = false): string => (limit ? `/${escapeForSed(limit, escapeAll)}/ ` : '');
const sedParams = {
  path: pathParam,
  before: param.text(),
  after: param.text(),
  limit: param.text(''),
  backup: param.value('.bak'),
};

const sedFunctions = [
  defineFileFunction({
    name: 'file.sed',
    doc: 'Runs a substitution of the sed program on a file, on the lines that match `limit`.',
    params: {
      ...sedParams,
      options: param.text('-r -e'),
      flags: param.text('g'),
      escape_all: param.flag(false),
      negate_match: param.flag(false),
    },
    run(context, { path, escape_all, ...args }) {
      if (!exists(path)) return false;
      const [before, after] = [args.before, args.after].map((text) => escapeForSed(text, escape_all));
      const script = `${sedAddress(args.limit, escape_all)}${args.negate_match ? '!' : ''}s/${before}/${after}/${args.flags}`;
      return reported(
        context,
        runReported('sed', [`-i${str(args.backup || '')}`, ...splitShellWords(args.options), script, '--', path]),
      );
    },
  }),
  defineFileFunction({
    name: 'file.sed_contains',
    doc: "Whether a file matches a pattern in the sed program's extended syntax.",
    params: { path: pathParam, text: param.text(), limit: param.text(''), flags: param.text('g') },
    run(_, { path, text, limit, flags }) {
      if (!exists(path)) return false;
      const { retcode, stdout, stderr } = runReported('sed', [
        '-n',
        '-r',
        '-e',
        `${sedAddress(limit)}s/${escapeForSed(text)}/$/p${flags}`,
        '--',
        path,
      ]);
      if (retcode !== 0) throw new CommandError(stderr);
      return stdout !== '';
    },
  }),
  defineFileFunction({
    name: 'file.psed',
    doc: 'Replaces matches of a Python regular expression in a file: all with the flag `g`, and line by line with `multi`.',
    params: {
      ...sedParams,
      limit: param.unsupported('', 'it fails in Salt too; use file.sed'),
      flags: param.text('gMS'),
      escape_all: param.flag(false),
      multi: param.flag(false),
    },
    run(_, { path, before, after, backup, flags, escape_all, multi }) {
      const regex = compileRegex(escapeForSed(before, escape_all), parseRegexFlags([...flags.replace('g', '')]));
      const text = decodeText(fs.readFileSync(path), 'utf-8');
      const edited = (multi ? universalLinesOf(text) : [text]).map((part) =>
        regex.sub(after, part, flags.includes('g') ? 0 : 1),
      );
      keepCopy(path, backup);
      rewriteFile(path, Buffer.from(edited.join('')));
      return null;
    },
  }),
];

const searchFunctions = [
  defineFileFunction({
    name: 'file.contains',
    doc: 'Whether a file holds a text.',
    params: { path: pathParam, text: param.text() },
    run: (_, { path, text }) => isFile(path) && textOf(path).includes(text.trim()),
  }),
  defineFileFunction({
    name: 'file.contains_regex',
    doc: 'Whether a line of a file matches a regular expression, once any of `lchar` is taken from its start.',
    params: { path: pathParam, regex: param.text(), lchar: param.text('') },
    run: (_, { path, regex, lchar }) =>
      isFile(path) &&
      universalLinesOf(textOf(path)).some((line) => compileRegex(regex).search(stripStart(line, lchar))),
  }),
  defineFileFunction({
    name: 'file.contains_glob',
    doc: 'Whether the whole content of a file matches a glob.',
    params: { path: pathParam, glob_expr: param.text() },
    run: (_, { path, glob_expr }) => isFile(path) && fnmatch(textOf(path), glob_expr),
  }),
  defineFileFunction({
    name: 'file.grep',
    doc: 'Runs grep on the files that a shell pattern matches. Each further argument is one option.',
    params: { path: pathParam, pattern: param.text(), opts: param.rest() },
    run(context, { path, pattern, opts }) {
      const compound = opts.map(str).find((option) => splitShellWords(option).length > 1);
      if (compound) {
        const rule = 'Passing multiple command line arguments in a single string is not supported';
        throw new InvocationError(`${rule}, please pass the following arguments separately: ${compound}`);
      }
      const paths = expandGlob(path);
      const options = opts.flatMap((option) => splitShellWords(str(option)));
      // A final -e would take the `--` for its pattern.
      if (options.at(-1) === '-e') options.pop();
      return reported(
        context,
        runReported('grep', [...options, '-e', pattern, '--', ...(paths.length > 0 ? paths : [path])]),
      );
    },
  }),
];

export const textFunctions = [
  ...sedFunctions,
  ...searchFunctions,
  defineFileFunction({
    name: 'file.read',
    doc: 'The content of a file, as text or with `binary` as bytes.',
    params: { path: param.text(), binary: param.flag(false) },
    run: (_, { path, binary }) => (binary ? fs.readFileSync(path) : decodeText(fs.readFileSync(path), 'utf-8')),
  }),
  defineFileFunction({
    name: 'file.write',
    doc: 'Replaces the content of a file with these lines.',
    params: lineParams,
    run(_, args) {
      const lines = linesGiven(args);
      writeByteText(args.path, joinLines(lines));
      return `Wrote ${lines.length} lines to "${args.path}"`;
    },
  }),
  defineFileFunction({
    name: 'file.append',
    doc: 'Adds lines to the end of a file that exists.',
    params: lineParams,
    run(_, args) {
      const lines = linesGiven(args);
      const { size } = fs.statSync(args.path);
      appendLines(args.path, size > 0 ? readRange(args.path, 1, size - 1).toString('latin1') : '', lines);
      return `Wrote ${lines.length} lines to "${args.path}"`;
    },
  }),
  defineFileFunction({
    name: 'file.prepend',
    doc: 'Adds lines to the start of a file.',
    params: lineParams,
    run(_, args) {
      const lines = linesGiven(args);
      writeByteText(args.path, joinLines(lines) + (exists(args.path) ? readByteText(args.path) : ''));
      return `Prepended ${lines.length} lines to "${args.path}"`;
    },
  }),
  defineFileFunction({
    name: 'file.seek_read',
    doc: 'Reads up to `size` bytes from an offset in a file.',
    params: { path: pathParam, size: param.integer(), offset: param.integer() },
    run: (_, { path, size, offset }) => readRange(path, size, offset),
  }),
  defineFileFunction({
    name: 'file.seek_write',
    doc: 'Writes over the bytes at an offset in a file, and gives their number.',
    params: { path: pathParam, data: param.value(), offset: param.integer() },
    run: (_, { path, data, offset }) =>
      withFile(path, fs.constants.O_WRONLY, (fd) => {
        const bytes = toBytes(data instanceof Uint8Array ? data : str(data));
        const count = fs.writeSync(fd, bytes, 0, bytes.length, offset);
        fs.fsyncSync(fd);
        return count;
      }),
  }),
  defineFileFunction({
    name: 'file.truncate',
    doc: 'Cuts or extends a file to a length in bytes.',
    params: { path: pathParam, length: param.integer() },
    run(_, { path, length }) {
      // Node would take a negative length for zero.
      if (length < 0) throw new InvocationError('The length must not be negative');
      fs.truncateSync(path, length);
      return null;
    },
  }),
];
