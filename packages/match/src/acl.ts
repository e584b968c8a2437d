import {
  compileRegex,
  Dict,
  PyError,
  type PyRegex,
  repr,
  sequenceItems,
  str,
  type Value,
  withinTimeLimit,
} from '@brine/values';

/** A function with its arguments, split as they will be bound. */
export interface AclCall {
  readonly name: string;
  readonly args: readonly Value[];
  readonly kwargs: Dict;
}

type CallTest = (call: AclCall) => boolean;

interface Rule {
  /** A compound target, `@runner`, `@wheel`, `@events` or `@MODULE`. Undefined for functions on any minion. */
  readonly scope: string | undefined;
  readonly allows: CallTest;
}

const SUBJECT = 'the access rules';

export class AclError extends Error {}

/** One list of rules from `external_auth`, `publisher_acl` or `peer`. See docs/access.md. Checks may throw `MatchTimeout`. */
export class Acl {
  readonly entries: readonly Value[];
  private readonly rules: readonly Rule[];

  /** Throws `AclError` for a rule that is malformed, and so would never grant anything. */
  constructor(entries: readonly Value[]) {
    this.entries = entries;
    this.rules = entries.map(readRule);
  }

  /** The compound targets that the rules name. */
  get targets(): string[] {
    return this.rules.flatMap(({ scope }) => (scope === undefined || scope.startsWith('@') ? [] : [scope]));
  }

  /** Each call needs a rule. `covers` tells whether a compound target takes in every minion of the job. */
  allowsJob(calls: readonly AclCall[], covers: (target: string) => boolean): boolean {
    const inScope = (scope: string | undefined): boolean =>
      scope === undefined || (!scope.startsWith('@') && covers(scope));
    const isAllowed: CallTest = (call) => this.rules.some(({ scope, allows }) => allows(call) && inScope(scope));
    return calls.length > 0 && withinTimeLimit(SUBJECT, () => calls.every(isAllowed));
  }

  allowsOnMaster(client: 'runner' | 'wheel', call: AclCall): boolean {
    const [module, name, ...more] = call.name.split('.');
    if (name === undefined || more.length > 0) return false;
    const permits = ({ scope, allows }: Rule): boolean =>
      ((scope === `@${client}` || scope === `@${client}s`) && allows(call)) ||
      (scope === `@${module}` && allows({ ...call, name }));
    return withinTimeLimit(SUBJECT, () => this.rules.some(permits));
  }

  get allowsSomeJob(): boolean {
    return this.rules.some(({ scope }) => !scope?.startsWith('@'));
  }

  get allowsEvents(): boolean {
    return this.rules.some(({ scope }) => scope === '@events');
  }
}

function readRule(entry: Value): Rule {
  if (typeof entry === 'string' && entry.startsWith('@')) return { scope: entry, allows: () => true };
  if (!(entry instanceof Dict)) return { scope: undefined, allows: readFunction(entry) };
  const [scope, functions] = onlyPair(entry);
  const tests = listOf(functions).map(readFunction);
  return { scope: scope === '*' ? undefined : scope, allows: (call) => tests.some((test) => test(call)) };
}

function readFunction(entry: Value): CallTest {
  if (!(entry instanceof Dict)) {
    const pattern = patternOf(entry);
    return ({ name }) => pattern.match(name) !== undefined;
  }
  const [name, conditions] = onlyPair(entry);
  const [fitsName, tests] = [readFunction(name), listOf(conditions).map(readArguments)];
  return (call) => fitsName(call) && tests.some((test) => test(call));
}

function readArguments(condition: Value): CallTest {
  const isWellFormed = condition instanceof Dict && condition.keys().every((key) => key === 'args' || key === 'kwargs');
  const positional = isWellFormed && sequenceItems(condition.get('args') ?? []);
  const named = isWellFormed && (condition.get('kwargs') ?? new Dict());
  if (!positional || !(named instanceof Dict)) {
    throw new AclError(`${repr(condition)} must have only a list of 'args' and a dictionary of 'kwargs'`);
  }
  const [byPlace, byName] = [
    positional.map(readValue),
    [...named].map(([key, value]) => [key, readValue(value)] as const),
  ];
  return ({ args, kwargs }) =>
    byPlace.every((fits, index) => fits(args[index])) && byName.every(([key, fits]) => fits(kwargs.get(key)));
}

/** None stands for any value, which must still be given. */
function readValue(entry: Value): (given: Value | undefined) => boolean {
  const pattern = patternOf(entry === null ? '' : str(entry));
  return (given) => given !== undefined && pattern.match(str(given)) !== undefined;
}

function patternOf(entry: Value): PyRegex {
  if (typeof entry !== 'string') throw new AclError(`${repr(entry)} is not a pattern for a function's name`);
  try {
    return compileRegex(entry);
  } catch (error) {
    if (!(error instanceof PyError)) throw error;
    const hint = entry === '*' ? ". Write '.*' for everything" : '';
    throw new AclError(`${repr(entry)} is not a regular expression: ${error.message}${hint}`);
  }
}

function onlyPair(entry: Dict): [string, Value] {
  const [pair, ...others] = entry;
  if (!pair || others.length > 0) throw new AclError(`${repr(entry)} must have one key. Check its indentation`);
  return [str(pair[0]), pair[1]];
}

function listOf(value: Value): readonly Value[] {
  return sequenceItems(value) ?? [value];
}
