import type { Stats } from 'node:fs';
import { hashFile } from '@brine/fileserver';
import { runProgram } from '@brine/host';
import { param } from '@brine/plugin';
import { compare, compileRegex, type Dict, RegexError, RegexFlag, str, truthy, type Value } from '@brine/values';
import { splitShellWords } from '../../cmd/shell-words.ts';
import { type Account, gidOf, groupNameOf, uidOf, userNameOf } from '../access.ts';
import { fromByteText } from '../content.ts';
import { defineFileFunction, pathParam } from '../define.ts';
import { readByteText } from '../edit/text-file.ts';
import { baseName, expandGlob, isTaken, walk } from '../paths.ts';
import { removePath } from '../trees.ts';
import { kindOf, statsOf } from './inspect.ts';

type Test = (path: string, stats: Stats) => boolean;
type Action = (path: string, stats: Stats) => Value;

/** A bad option, which Salt reports as the result. */
class BadOption extends Error {}

const wordsOf = (value: string): string[] => value.split(/[\s,]+/).filter(Boolean);
const TYPE_LETTERS = 'bcdflps';
const letterOf = (stats: Stats): string => kindOf(stats).charAt(0);

function patternOf(value: string, flags = 0) {
  try {
    return compileRegex(value, flags);
  } catch (error) {
    throw error instanceof RegexError ? new BadOption(`invalid regular expression: "${value}"`) : error;
  }
}

function nameTest(value: string, flags = 0): Test {
  const pattern = patternOf(value, flags);
  return (path) => pattern.match(baseName(path)) !== undefined;
}

const globAsPattern = (glob: string): string =>
  `${glob.replaceAll('.', '\\.').replaceAll('?', '.?').replaceAll('*', '.*')}$`;

function typeTest(value: string): Test {
  const letters = [...wordsOf(value).join('')];
  const unknown = letters.find((letter) => !TYPE_LETTERS.includes(letter));
  if (unknown) throw new BadOption(`invalid file type "${unknown}"`);
  return (_, stats) => letters.includes(letterOf(stats));
}

function accountTest(
  value: string,
  kind: string,
  idOf: (name: Account) => number | undefined,
  field: 'uid' | 'gid',
): Test {
  const ids = wordsOf(value).map((name) => {
    const id = /^\d+$/.test(name) ? Number(name) : idOf(name);
    if (id === undefined) throw new BadOption(`no such ${kind} "${name}"`);
    return id;
  });
  return (_, stats) => ids.includes(stats[field]);
}

function sizeTest(value: string): Test {
  const [, sign, number, unit] = /^\s*([-+]?)\s*(\d+\.?\d*|\.\d+)\s*([bkmgt]?)\s*$/i.exec(value) ?? [];
  if (number === undefined) throw new BadOption(`invalid size: "${value}"`);
  const step = 1024 ** 'bkmgt'.indexOf(unit?.toLowerCase() ?? '');
  const bytes = Math.floor(Number(number) * step);
  if (sign) return (_, { size }) => (sign === '-' ? size <= bytes : size >= bytes);
  return (_, { size }) => size >= bytes && size < bytes + step;
}

const UNIT_SECONDS: Readonly<Record<string, number>> = { w: 604_800, d: 86_400, h: 3600, m: 60, s: 1 };

function ageTest(value: string): Test {
  if (!/^\s*[-+]?(\s*\d+\.?\d*\s*[wdhms])+\s*$/i.test(value)) throw new BadOption(`invalid time interval: '${value}'`);
  const terms = Array.from(
    value.toLowerCase().matchAll(/([\d.]+)\s*([wdhms])/g),
    ([, count, unit = 's']) => Number(count) * (UNIT_SECONDS[unit] ?? 1),
  );
  const limit = Date.now() - terms.reduce((sum, term) => sum + term) * 1000;
  return (_, { mtimeMs }) => (value.trim().startsWith('-') ? mtimeMs >= limit : mtimeMs <= limit);
}

function contentTest(value: string): Test {
  const pattern = patternOf(value);
  return (path, stats) => stats.isFile() && pattern.search(fromByteText(readByteText(path))) !== undefined;
}

/** Cheapest first. */
const TESTS = new Map<string, (value: string) => Test>([
  ['name', (value) => nameTest(globAsPattern(value))],
  ['iname', (value) => nameTest(globAsPattern(value), RegexFlag.IGNORECASE)],
  ['regex', (value) => nameTest(value)],
  ['iregex', (value) => nameTest(value, RegexFlag.IGNORECASE)],
  ['type', typeTest],
  ['delete', (value) => typeTest(value.includes('a') ? TYPE_LETTERS : value)],
  ['owner', (value) => accountTest(value, 'user', uidOf, 'uid')],
  ['group', (value) => accountTest(value, 'group', gidOf, 'gid')],
  ['size', sizeTest],
  ['mtime', ageTest],
  ['grep', contentTest],
]);

const FIELDS = new Map<string, Action>([
  ['path', (path) => path],
  ['name', baseName],
  ['size', (_, stats) => stats.size],
  ['type', (_, stats) => letterOf(stats)],
  ['mode', (_, stats) => stats.mode & 0o777],
  ['mtime', (_, stats) => Math.floor(stats.mtimeMs / 1000)],
  ['user', (_, stats) => userNameOf(stats.uid)],
  ['group', (_, stats) => groupNameOf(stats.gid)],
  ['md5', (path, stats) => (stats.isFile() ? hashFile(path, 'md5') : '')],
]);

function printAction(value: string): Action {
  const fields = wordsOf(value).map((word) => {
    const field = FIELDS.get(word);
    if (!field) throw new BadOption(`invalid print field "${word}"`);
    return field;
  });
  return (path, stats) =>
    fields.length === 1 ? (fields[0] as Action)(path, stats) : fields.map((field) => field(path, stats));
}

/** The command is split into words first, so that a file's name is always one inert argument. */
function execAction(command: string): Action {
  const words = splitShellWords(command);
  return (path) => {
    const [program = '', ...args] = words.map((word) => word.split('{}').join(path));
    return `${command.split('{}').join(path)}:\n${runProgram(program, args).stdout}\n`;
  };
}

function readOptions(options: Dict, isDry: boolean): { tests: Test[]; actions: Action[] } {
  const actions = [...options].flatMap(([key, value]): Action[] => {
    if (!truthy(value)) throw new BadOption(`missing value for "${str(key)}" option`);
    if (key === 'print') return [printAction(str(value))];
    if (key === 'exec') return [execAction(str(value))];
    if (key === 'delete') return [(path) => (isDry || removePath(path) ? path : null)];
    if (TESTS.has(str(key))) return [];
    throw new BadOption(`invalid option "${str(key)}"`);
  });
  const tests = [...TESTS]
    .filter(([key]) => options.has(key))
    .map(([key, make]) => make(str(options.get(key) as Value)));
  return { tests, actions: actions.length > 0 ? actions : [(path) => path] };
}

function* candidates(top: string, mindepth: number, maxdepth: number | null): Generator<string> {
  if (mindepth < 1) yield top;
  for (const { depth, folders, files } of walk(top, { maxDepth: maxdepth })) {
    if (depth + 1 >= mindepth) yield* [...folders, ...files];
  }
}

export const find = defineFileFunction({
  name: 'file.find',
  doc: 'Finds paths by name, iname, regex, iregex, type, owner, group, size, mtime and grep. It lists them, or does print, delete or exec.',
  params: {
    path: pathParam,
    args: param.rest(),
    kwargs: param.keywords(),
    mindepth: param.integer(0),
    maxdepth: param.integer(null),
    test: param.flag(false),
  },
  run(_, { path, args, kwargs, mindepth, maxdepth, test }) {
    if (args.includes('delete')) kwargs.set('delete', 'f');
    else if (args.includes('print')) kwargs.set('print', 'path');
    try {
      const { tests, actions } = readOptions(kwargs, test);
      const found: Value[] = [];
      for (const top of expandGlob(path)) {
        for (const each of candidates(top, mindepth, maxdepth)) {
          const stats = isTaken(each) && statsOf(each, true);
          if (stats && tests.every((passes) => passes(each, stats)))
            found.push(...actions.map((act) => act(each, stats)));
        }
      }
      return found.filter((item) => item !== null).sort(compare);
    } catch (error) {
      if (error instanceof BadOption) return `error: ${error.message}`;
      throw error;
    }
  },
});
