import { splitShellWords } from '@brine/library';
import { Dict } from '@brine/values';
import type { Flag } from '../command/flags.ts';
import { allFlags, type CommandSpec, spellings } from '../command/parse.ts';

/** A command line up to the cursor. */
export interface PartialLine {
  /** The word that is being typed, without its quotes. */
  readonly current: string;
  /** The flag whose value that is. */
  readonly owner: Flag | undefined;
  /** The earlier words that are not options. */
  readonly words: readonly string[];
  /** The earlier options, as typed. */
  readonly options: Dict;
}

/** Unlike the real parser, this takes a line that is wrong or unfinished. */
export function readPartialLine(spec: CommandSpec, text: string): PartialLine {
  const flags = new Map(allFlags(spec).flatMap((flag) => spellings(flag).map((name) => [name, flag] as const)));
  const [, ...typed] = splitUnfinished(text);
  const current = typed.pop() ?? '';
  const [words, options] = [[] as string[], new Dict()];
  let owner: Flag | undefined;
  for (const word of typed) {
    const [, name = word, attached] = /^(--[^=]+)=(.*)$/s.exec(word) ?? [];
    // Of short options that are run together, the last may take a value.
    const flag = owner ?? flags.get(/^-[^-]/.test(name) ? `-${name.at(-1)}` : name);
    const value = owner ? word : attached;
    owner = flag?.value && value === undefined ? flag : undefined;
    if (flag && !owner) options.set(flag.key, value ?? true);
    else if (!word.startsWith('-')) words.push(word);
  }
  const [, name] = /^(--[^=]+)=/.exec(current) ?? [];
  return { current, owner: owner ?? (name === undefined ? undefined : flags.get(name)), words, options };
}

function splitUnfinished(text: string): string[] {
  // The mark makes a word of the nothing that follows a space.
  for (const closing of ['', "'", '"']) {
    try {
      return splitShellWords(`${text}\0${closing}`).map((word) => word.replace(/\0$/, ''));
    } catch {
      // A quote is still open.
    }
  }
  return [];
}
