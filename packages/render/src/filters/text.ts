import { type Callable, define, textOf, toFloat, toInt, toList } from '@brine/jinja';
import {
  compileRegex,
  Dict,
  escapeRegex,
  Float,
  fnmatch,
  int,
  isInt,
  PyError,
  type PyMatch,
  type PyRegex,
  PySet,
  RegexError,
  RegexFlag,
  str,
  stripEnd,
  Tuple,
  truthy,
  type Value,
} from '@brine/values';
import { quoteShell } from '../shell-quote.ts';
import { text } from './arguments.ts';

const FLAGS = [
  ['ignorecase', false],
  ['multiline', false],
] as const;

export function textFilters(): Callable[] {
  return [
    define('regex_escape', ['value'], (value) => escapeRegex(text(value))),
    define('regex_search', ['txt', 'rgx', ...FLAGS], (subject, ...regex) =>
      groups(regexWith(...regex).search(text(subject))),
    ),
    define('regex_match', ['txt', 'rgx', ...FLAGS], (subject, ...regex) =>
      groups(regexWith(...regex).match(text(subject))),
    ),
    define('regex_replace', ['txt', 'rgx', 'val', ...FLAGS], (subject, pattern, replacement, ...flags) =>
      regexWith(pattern, ...flags).sub(text(replacement), text(subject)),
    ),
    define('skip', ['data'], () => ''),
    define('quote', ['txt'], (value) => quoteShell(truthy(value) ? text(value) : '')),
    define('to_bool', ['val'], toBool),
    define('to_num', ['text'], toNumber),
    define('str_to_num', ['text'], toNumber),
    define('is_hex', ['value'], (value) => /^\s*[-+]?(?:0x_?)?[\da-f]+(?:_[\da-f]+)*\s*$/i.test(textOf(value) ?? '')),
    define('contains_whitespace', ['text'], (value) => [...text(value)].some((char) => stripEnd(char) === '')),
    define('human_to_bytes', ['size', ['default_unit', 'B'], ['handle_metric', false]], (size, unit, metric) =>
      humanToBytes(str(size), text(unit), truthy(metric)),
    ),
    define('check_whitelist_blacklist', ['value', ['whitelist', null], ['blacklist', null]], (value, allow, deny) => {
      return !(truthy(deny) && isListed(value, deny)) && (!truthy(allow) || isListed(value, allow));
    }),
    define('to_snake_case', ['camel_input'], (value) =>
      text(value)
        .replace(/(?<=\p{Ll})(?=\p{Lu})|(?<=.)(?=\p{Lu}\p{Ll})/gsu, '_')
        .toLowerCase(),
    ),
    define('to_camelcase', ['snake_input', ['uppercamel', false]], (value, upper) =>
      text(value)
        .split('_')
        .map((word, index) =>
          index > 0 || truthy(upper) ? word.charAt(0).toUpperCase() + word.slice(1).toLowerCase() : word,
        )
        .join(''),
    ),
  ];
}

export function regexWith(pattern: Value, ignorecase: Value, multiline: Value): PyRegex {
  const flags = (truthy(ignorecase) ? RegexFlag.IGNORECASE : 0) | (truthy(multiline) ? RegexFlag.MULTILINE : 0);
  return compileRegex(text(pattern), flags);
}

/** The groups of a match, or the match itself when there are none, so that a match is always true. */
function groups(match: PyMatch | undefined): Value {
  if (!match) return null;
  const found = match.groups();
  return new Tuple(found.length > 0 ? found : [match.text]);
}

function toBool(value: Value): boolean {
  const word = textOf(value);
  if (word !== undefined) return ['yes', '1', 'true'].includes(word.toLowerCase());
  if (isInt(value)) return value > 0;
  return (value === true || Array.isArray(value) || value instanceof Dict || value instanceof PySet) && truthy(value);
}

/** An int if Python can make one of it, else a float, else the value itself. */
export function toNumber(value: Value): Value {
  for (const convert of [toInt, (given: Value) => new Float(toFloat(given))]) {
    try {
      return convert(value);
    } catch (error) {
      if (!(error instanceof PyError && error.kind === 'ValueError')) throw error;
    }
  }
  return value;
}

/** Zero for anything that is not a size. `KB` is 1000 only when `metric`; `K` and `KiB` are always 1024. */
function humanToBytes(size: string, defaultUnit: string, metric: boolean): Value {
  const [, amount = '', written] = /^([\d.]*)\s*(.*)$/.exec(size.trim()) ?? [];
  const unit = (written || defaultUnit).toLowerCase();
  if (!/^(?:\d+\.?\d*|\.\d+)$/.test(amount) || !/^(?:b|[kmgtpezy](?:i?b)?)$/.test(unit)) return 0;
  const factor = (metric && unit.length === 2 ? 1000n : 1024n) ** BigInt('bkmgtpezy'.indexOf(unit.charAt(0)));
  return int(amount.includes('.') ? BigInt(Math.trunc(Number(amount) * Number(factor))) : BigInt(amount) * factor);
}

/** Whether a value matches any of some expressions, each taken as a glob and then as a regular expression. */
function isListed(value: Value, expressions: Value): boolean {
  const subject = textOf(value);
  return (textOf(expressions) === undefined ? toList(expressions) : [expressions]).map(textOf).some((expression) => {
    if (subject === undefined || expression === undefined) return false;
    try {
      return fnmatch(subject, expression) || compileRegex(`\\A${expression}\\Z`).match(subject) !== undefined;
    } catch (error) {
      if (error instanceof RegexError) return false;
      throw error;
    }
  });
}
