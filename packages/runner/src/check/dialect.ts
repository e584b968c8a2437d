import { Callable, Dialect, type Invoke, type PrintSite, textOf } from '@brine/jinja';
import { saltDialect } from '@brine/render';
import { DateTime, type Dict, numeric, type Value } from '@brine/values';
import { Attempt, abandon, findOpaque, fingerprint, placeholder, Unknown } from './unknown.ts';

type Condition = (args: readonly Value[], kwargs: Dict) => boolean;

const always: Condition = () => true;
const unseeded =
  (position: number): Condition =>
  (args, kwargs) =>
    (args[position] ?? kwargs.get('seed') ?? null) === null;
/** Without a year, a date is read as one near today. */
const isRelative: Condition = ([date = null]) =>
  !(date instanceof DateTime) && numeric(date) === undefined && !/\d{4}/.test(textOf(date) ?? '');

/** The filters and globals that ask the host, the network, the clock or chance. A test holds every other one to a list. */
export const IMPURE: ReadonlyMap<string, Condition> = new Map([
  ...'which get_uid is_empty is_text_file is_bin_file list_files file_hashsum http_query dns_check'
    .concat(' random random_hash rand_str random_str gen_mac lipsum')
    .split(' ')
    .map((name) => [name, always] as const),
  ['random_sample', unseeded(2)],
  ['random_shuffle', unseeded(1)],
  ['strftime', isRelative],
  ['date_format', isRelative],
]);

const CHANGES_ITS_SUBJECT = /_dict_key_value$|^method_call$/;
/** The tests that any text answers alike. */
const OF_TYPE = /^(?:none|string|mapping|list|sequence|iterable|number|integer|float|boolean|true|false|callable)$/;

function unknownIn(args: readonly Value[], kwargs: Dict): Unknown | undefined {
  const direct = args.find((arg) => arg instanceof Unknown) ?? kwargs.values().find((arg) => arg instanceof Unknown);
  return direct ?? (Attempt.current.hasOpaque ? findOpaque([...args, kwargs]) : undefined);
}

function guardFilter({ name, call }: Callable): Callable {
  const isImpure = IMPURE.get(name);
  const mutates = CHANGES_ITS_SUBJECT.test(name);
  const guarded: Invoke = (args, kwargs, context) => {
    const origin = (): string => name + fingerprint([...args, kwargs]);
    const unknown = unknownIn(args, kwargs);
    if (unknown) return mutates ? abandon(unknown.subject) : new Unknown(unknown.subject, origin());
    if (isImpure?.(args, kwargs)) return new Unknown(`the filter ${name}`, origin());
    const attempt = Attempt.current;
    if (mutates || attempt.needed !== undefined) return call(args, kwargs, context);
    try {
      return call(args, kwargs, context);
    } catch (error) {
      // It met a secret within its subject, as `| json` does.
      const subject = attempt.needed;
      if (subject === undefined) throw error;
      attempt.needed = undefined;
      return new Unknown(subject, origin());
    }
  };
  return new Callable(name, guarded);
}

function guardTest({ name, call }: Callable): Callable {
  return new Callable(name, (args, kwargs, context) => {
    const unknown = args.find((arg) => arg instanceof Unknown);
    if (!unknown) return call(args, kwargs, context);
    // An attribute of an opaque value may well be undefined.
    const isAnswerable = unknown.isSecret && (OF_TYPE.test(name) || name.endsWith('defined'));
    return isAnswerable ? call(['text'], kwargs, context) : abandon(unknown.subject);
  });
}

function print(value: Unknown, site: PrintSite): string {
  const attempt = Attempt.current;
  if (!site.isFinal || attempt.nesting > 0) abandon(value.subject);
  const position = site.position();
  attempt.printed.push({ cause: value.subject, position });
  // No two are alike, so that none makes a duplicate or a cycle.
  return placeholder(`${position.file} ${attempt.printed.length} ${value.origin}`, value.isSecret);
}

let dialect: Dialect | undefined;

/** Salt's Jinja, in which nothing reaches the host and unknown values spread. */
export function sealedDialect(): Dialect {
  const usual = saltDialect();
  const globals = usual.globals.values() as Callable[];
  dialect ??= new Dialect({
    ...usual.extensions,
    filters: [...usual.filters.values()].map(guardFilter),
    tests: [...usual.tests.values()].map(guardTest),
    globals: globals.map((each) => (IMPURE.has(each.name) ? guardFilter(each) : each)),
    finalize: (value, site) =>
      value instanceof Unknown ? print(value, site) : (usual.extensions.finalize?.(value, site) ?? value),
  });
  return dialect;
}
