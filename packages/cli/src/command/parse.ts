import { UserError } from '@brine/host';
import { Dict, didYouMean, listAt } from '@brine/values';
import { Command, Option } from 'commander';
import { COMMON_FLAGS, type Flag } from './flags.ts';

export interface CommandSpec {
  readonly name: string;
  /** What follows the name in the usage line. */
  readonly usage: string;
  readonly summary: string;
  /** Besides `COMMON_FLAGS`. */
  readonly flags: readonly Flag[];
}

export interface ParsedWords {
  /** What is left when the options are taken out. */
  readonly words: string[];
  /** The options that were given, by `Flag.key`. */
  readonly options: Dict;
}

const EXIT_USAGE = 64;

/** A command line that makes no sense. It is printed below the usage line. */
export class UsageError extends UserError {
  constructor(message: string) {
    super(message, EXIT_USAGE);
  }
}

export function allFlags(spec: CommandSpec): Flag[] {
  return [...spec.flags, ...COMMON_FLAGS];
}

export function spellings(flag: Flag): string[] {
  return flag.names.split(' ');
}

export function longName(flag: Flag): string {
  return spellings(flag).find((name) => name.startsWith('--')) ?? flag.names;
}

/** Parses as Python's optparse does: options go anywhere, and a long one may be cut to any unique prefix. */
export function parseWords(spec: CommandSpec, argv: readonly string[]): ParsedWords {
  const known = new Map(allFlags(spec).flatMap((flag) => spellings(flag).map((name) => [name, flag] as const)));
  const options = new Dict();
  const parser = new Command().exitOverride().configureOutput({
    outputError: (message) => {
      throw new UsageError(message.replace(/^error: /, '').trim());
    },
  });
  for (const [name, flag] of spellingsUsed(argv, known)) {
    const option = new Option(flag.value ? `${name} <${flag.value}>` : name);
    parser.addOption(option).on(`option:${option.name()}`, (text?: string) => storeOption(options, flag, name, text));
  }
  const { operands, unknown } = parser.parseOptions([...argv]);
  if (unknown[0] !== undefined) throw new UsageError(whyUnknown(unknown[0], known));
  return { words: operands, options };
}

/** Commander knows neither aliases nor prefixes, so it is told about each spelling that the line may hold. */
function spellingsUsed(argv: readonly string[], known: Map<string, Flag>): Map<string, Flag> {
  const used = new Map<string, Flag>();
  for (const word of argv.filter((candidate) => /^-./.test(candidate) && candidate !== '--')) {
    const names = word.startsWith('--') ? [withoutValue(word)] : [...word.slice(1)].map((letter) => `-${letter}`);
    for (const name of names.filter((candidate) => candidate !== '--')) {
      const flags = new Set(completions(name, known).map((full) => known.get(full) as Flag));
      if (flags.size === 1) for (const flag of flags) used.set(name, flag);
    }
  }
  return used;
}

function completions(name: string, known: Map<string, Flag>): string[] {
  return known.has(name) ? [name] : [...known.keys()].filter((full) => full.startsWith(name)).sort();
}

function withoutValue(word: string): string {
  return word.split('=', 1)[0] as string;
}

function whyUnknown(word: string, known: Map<string, Flag>): string {
  if (!word.startsWith('--')) return `no such option: ${word.slice(0, 2)}`;
  const name = withoutValue(word);
  const candidates = completions(name, known);
  if (candidates.length === 0) {
    const hint = didYouMean(name, known.keys());
    return `no such option: ${name}${hint && `.${hint}`}`;
  }
  if (new Set(candidates.map((full) => known.get(full))).size === 1) return `${name} option does not take a value`;
  return `ambiguous option: ${name} (${candidates.join(', ')}?)`;
}

/** Records one use of a flag. `text` is its value, if it takes one. */
export function storeOption(options: Dict, flag: Flag, name: string, text: string | undefined): void {
  if (flag.unsupported) throw new UsageError(`Brine does not support ${longName(flag)}`);
  if (text === undefined) {
    options.set(flag.key, flag.stores ?? true);
    return;
  }
  const value = flag.read ? flag.read.convert(text) : text;
  if (value === undefined) throw new UsageError(`option ${name}: expected ${flag.read?.expected}, not '${text}'`);
  options.set(flag.key, flag.repeats ? [...(listAt(options, flag.key) ?? []), value] : value);
}

export function helpText(spec: CommandSpec): string {
  const command = new Command(spec.name).usage(spec.usage).description(spec.summary).helpOption(false);
  for (const flag of allFlags(spec).filter((candidate) => !candidate.unsupported)) {
    const short = spellings(flag).filter((name) => !name.startsWith('--'));
    const names = [...short, longName(flag)].join(', ');
    command.addOption(new Option(flag.value ? `${names} <${flag.value}>` : names, flag.help));
  }
  return command.helpInformation();
}
