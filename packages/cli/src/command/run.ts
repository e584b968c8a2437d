import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { errorCode, errorMessage, UserError } from '@brine/host';
import { SourceError, textAt } from '@brine/values';
import { completionScript, printWordsAfter, WORDS_AFTER } from './completion.ts';
import { type CommandSpec, helpText, type ParsedWords, parseWords, UsageError } from './parse.ts';
import { applySaltfile } from './saltfile.ts';
import { print, printError, write } from './streams.ts';
import { versionLine, versionsReport } from './version.ts';

export interface CommandLine extends ParsedWords {
  /** From `-c` or a Saltfile; undefined leaves the choice to the config loader. */
  readonly configDir: string | undefined;
}

const EXIT_SOFTWARE = 70;

/** Runs a command to its end: parses the arguments, calls `main`, reports what it throws, and exits with its code. */
export function runCommand(spec: CommandSpec, main: (line: CommandLine) => number | Promise<number>): void {
  let showStack = Boolean(process.env.SALT_HARD_CRASH);
  // Under --detailed-exitcode, 2 must never mean an error.
  let isDetailed = process.argv.includes('--detailed-exitcode');
  const run = async (): Promise<number> => {
    if (process.argv[2] === WORDS_AFTER) return printWordsAfter(spec.name, process.argv[3] ?? '');
    const line = readCommandLine(spec, process.argv.slice(2));
    showStack ||= line.options.pop('hard_crash') === true;
    isDetailed ||= line.options.get('detailed_exitcode') === true;
    if (line.options.has('help')) write(helpText(spec));
    else if (line.options.has('version')) print(versionLine(spec.name));
    else if (line.options.has('versions_report')) print(versionsReport());
    else if (line.options.has('shell_completion'))
      write(completionScript(textAt(line.options, 'shell_completion') ?? ''));
    else return main(line);
    return 0;
  };
  run()
    .catch((error: unknown) => {
      const code = report(spec, error, showStack);
      return isDetailed ? 1 : code;
    })
    .then((code) => process.exit(code));
}

function readCommandLine(spec: CommandSpec, argv: readonly string[]): CommandLine {
  const { words, options } = parseWords(spec, argv);
  if (options.pop('args_stdin')) {
    const text = readFileSync(0, 'utf8').replace(/\r?\n$/, '');
    const more = parseWords(spec, text === '' ? [] : text.split(/\r?\n/));
    words.push(...more.words);
    options.update(more.options);
  }
  applySaltfile(spec, options);
  const configDir = textAt(options, 'config_dir')?.replace(/^~(?=\/|$)/, homedir);
  options.delete('config_dir');
  return { words, options, configDir: configDir && resolve(configDir) };
}

function report(spec: CommandSpec, error: unknown, showStack: boolean): number {
  // A failed system call names its path and cause. Anything else that was not meant for users is a bug.
  const expected =
    error instanceof UserError || error instanceof SourceError || /^E[A-Z]+$/.test(errorCode(error) ?? '');
  if (error instanceof UsageError) printError(`Usage: ${spec.name} ${spec.usage}\n`);
  const stack = (showStack || !expected) && error instanceof Error ? error.stack : undefined;
  printError(`${spec.name}: ${expected ? 'error' : 'internal error'}: ${stack ?? errorMessage(error)}`);
  if (error instanceof UserError) return error.exitCode;
  return expected ? 1 : EXIT_SOFTWARE;
}
