import { Dict, PyError, sequenceItems, Tuple, type Value } from './model.ts';
import { type MatchMode, someNode, type Translation, translateRegex } from './regex-emit.ts';
import { FLAG_LETTERS, type ParsedRegex, parseRegex } from './regex-parse.ts';
import { parseReplacement, type Replacement } from './regex-replacement.ts';
import { RegexError, RegexFlag } from './regex-syntax.ts';
import { str } from './repr.ts';

export { RegexError, RegexFlag } from './regex-syntax.ts';

/** Python's `re.Match`. `start` and `end` count UTF-16 units, ready for `slice`. */
export class PyMatch {
  readonly start: number;
  readonly end: number;
  /** The matched text. */
  readonly text: string;
  private readonly found: RegExpExecArray;
  private readonly slots: readonly number[];
  private readonly parsed: ParsedRegex;

  constructor(found: RegExpExecArray, slots: readonly number[], parsed: ParsedRegex) {
    this.text = found[0];
    this.start = found.index;
    this.end = found.index + this.text.length;
    this.found = found;
    this.slots = slots;
    this.parsed = parsed;
  }

  /** Null for a group that took no part in the match. */
  group(group: number | string = 0): string | null {
    const slot = this.slots[typeof group === 'number' ? group : (this.parsed.groupNames.get(group) ?? -1)];
    if (slot === undefined) throw new PyError('IndexError', 'no such group');
    return this.found[slot] ?? null;
  }

  groups(): (string | null)[] {
    return this.slots.slice(1).map((slot) => this.found[slot] ?? null);
  }

  groupdict(): Dict {
    return new Dict([...this.parsed.groupNames].map(([name, group]) => [name, this.group(group)]));
  }

  expand(template: string): string {
    return fill(parseReplacement(template, this.parsed), this);
  }
}

function fill(replacement: Replacement, match: PyMatch): string {
  return replacement.map((part) => (typeof part === 'string' ? part : (match.group(part) ?? ''))).join('');
}

const SURELY_COMPILES = 1000;

/** V8 compiles a pattern at its first use, and only then finds it too large. This use fails at its first character. */
function requireCompilable({ source, flags }: RegExp): void {
  try {
    new RegExp(`^a(?:${source})`, flags).test('\u0100'.repeat(source.length));
  } catch (error) {
    throw error instanceof SyntaxError ? new RegexError('the pattern is too large') : error;
  }
}

type Replacer = string | ((match: PyMatch) => string);

/** Python's `re.Pattern`, for text. For bytes, decode pattern and subject as Latin-1 and set `RegexFlag.ASCII`. */
export class PyRegex {
  readonly pattern: string;
  readonly groupCount: number;
  private readonly parsed: ParsedRegex;
  private readonly translations: Partial<Record<MatchMode, Translation>> = {};
  /** Whether an empty match can be preferred to a longer one at the same place. */
  private readonly mayPreferEmpty: boolean;

  constructor(pattern: string, flags: number) {
    if (flags & RegexFlag.LOCALE) throw new PyError('ValueError', 'cannot use LOCALE flag with a str pattern');
    this.pattern = pattern;
    this.parsed = parseRegex(pattern, flags);
    this.groupCount = this.parsed.groupCount;
    this.translations.search = translateRegex(this.parsed, 'search');
    if (pattern.length > SURELY_COMPILES) requireCompilable(this.translations.search.regExp);
    this.mayPreferEmpty = someNode(this.parsed.root, (node) =>
      node.type === 'choice' ? node.branches.length > 1 : node.type === 'repeat' && node.greed === 'lazy',
    );
  }

  search(text: string, from = 0): PyMatch | undefined {
    return this.run('search', text, from);
  }

  match(text: string, from = 0): PyMatch | undefined {
    return this.run('match', text, from);
  }

  fullmatch(text: string): PyMatch | undefined {
    return this.run('fullmatch', text, 0);
  }

  *finditer(text: string): Generator<PyMatch> {
    for (let match = this.search(text); match; match = this.after(match, text)) yield match;
  }

  /** Strings, or tuples when the pattern has several groups. */
  findall(text: string): Value[] {
    return Array.from(this.finditer(text), (match) => {
      const groups = match.groups().map((group) => group ?? '');
      return groups.length > 1 ? new Tuple(groups) : (groups[0] ?? match.text);
    });
  }

  /** Replaces the first `count` matches, or all of them when it is 0. */
  sub(replacer: Replacer, text: string, count = 0): string {
    return this.subn(replacer, text, count)[0];
  }

  subn(replacer: Replacer, text: string, count = 0): [text: string, replaced: number] {
    const replace = typeof replacer === 'string' ? fill.bind(null, parseReplacement(replacer, this.parsed)) : replacer;
    let [result, end, replaced] = ['', 0, 0];
    for (const match of this.limited(text, count)) {
      result += text.slice(end, match.start) + replace(match);
      end = match.end;
      replaced++;
    }
    return [result + text.slice(end), replaced];
  }

  split(text: string, maxsplit = 0): (string | null)[] {
    const pieces: (string | null)[] = [];
    let end = 0;
    for (const match of this.limited(text, maxsplit)) {
      pieces.push(text.slice(end, match.start), ...match.groups());
      end = match.end;
    }
    return [...pieces, text.slice(end)];
  }

  private *limited(text: string, count: number): Generator<PyMatch> {
    if (count < 0) return;
    let seen = 0;
    for (const match of this.finditer(text)) {
      yield match;
      if (++seen === count) return;
    }
  }

  /** After an empty match, Python tries for a longer one at the same place before it moves on. */
  private after({ start, end }: PyMatch, text: string): PyMatch | undefined {
    if (end > start) return this.search(text, end);
    if (end >= text.length) return undefined;
    const longer = this.mayPreferEmpty ? this.run('nonEmpty', text, end) : undefined;
    return longer ?? this.search(text, end + ((text.codePointAt(end) as number) > 0xffff ? 2 : 1));
  }

  private run(mode: MatchMode, text: string, from: number): PyMatch | undefined {
    this.translations[mode] ??= translateRegex(this.parsed, mode);
    const { regExp, slots } = this.translations[mode];
    regExp.lastIndex = from;
    let found = regExp.exec(text);
    // V8 can find an empty match between the halves of a surrogate pair.
    while (found && (text.codePointAt(found.index - 1) ?? 0) > 0xffff) {
      regExp.lastIndex = found.index + 1;
      found = regExp.exec(text);
    }
    return found ? new PyMatch(found, slots, this.parsed) : undefined;
  }
}

const MAX_CACHED_PATTERNS = 512;
const cache = new Map<string, PyRegex>();

/** Python's `re.compile`; `flags` is a sum of `RegexFlag`s. Throws `RegexError` for a bad pattern. */
export function compileRegex(pattern: string, flags = 0): PyRegex {
  const key = `${flags}:${pattern}`;
  let regex = cache.get(key);
  if (!regex) {
    regex = new PyRegex(pattern, flags);
    if (cache.size >= MAX_CACHED_PATTERNS) cache.delete(cache.keys().next().value as string);
    cache.set(key, regex);
  }
  return regex;
}

/** Python's `re.escape`. */
export function escapeRegex(text: string): string {
  return text.replace(/[()[\]{}?*+\-|^$\\.&~# \t\n\r\v\f]/g, '\\$&');
}

/** Reads a `flags` argument: a number, a name such as `MULTILINE` or `i`, or a list of names. */
export function parseRegexFlags(flags: Value): number {
  if (typeof flags === 'number' || typeof flags === 'boolean') return Number(flags);
  const names = typeof flags === 'string' ? [flags] : sequenceItems(flags);
  if (!names) {
    const forms = 'a single flag string, a list of strings, or as an integer';
    throw new PyError('SaltInvocationError', `Invalid re flags: "${str(flags)}", must be given either as ${forms}`);
  }
  return names.reduce((sum: number, name) => sum | flagNamed(str(name)), 0);
}

function flagNamed(name: string): number {
  const known = [...Object.entries(RegexFlag), ...Object.entries(FLAG_LETTERS), ['NOFLAG', 0] as const];
  const flag = known.find(([candidate]) => candidate.toUpperCase() === name.toUpperCase());
  if (!flag) throw new PyError('SaltInvocationError', `Invalid re flag given: ${name}`);
  return flag[1];
}
