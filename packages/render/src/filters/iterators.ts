import { type Callable, define, LIMITS, PyIterator, toList } from '@brine/jinja';
import { type Dict, PyError, str, Tuple, truthy, type Value } from '@brine/values';
import { integer, passingUndefined } from './arguments.ts';

type Row = readonly Value[];

/** The functions of Python's `itertools` that Salt offers as filters. */
export function iteratorFilters(): Callable[] {
  return [
    define('zip', ['*iterables', '**kwargs'], (iterables, kwargs) => {
      const lists = iterables.map(toList);
      const length = Math.min(...lists.map((list) => list.length));
      if (truthy(onlyKeyword(kwargs, 'strict')) && lists.some((list) => list.length !== length)) {
        throw new PyError('ValueError', 'zip() arguments differ in length');
      }
      return tuples('zip', columns(lists, length, null));
    }),
    define('zip_longest', ['*iterables', '**kwargs'], (iterables, kwargs) => {
      const lists = iterables.map(toList);
      const length = Math.max(...lists.map((list) => list.length));
      return tuples('zip_longest', columns(lists, length, onlyKeyword(kwargs, 'fillvalue') ?? null));
    }),
    define('compress', ['data', 'selectors'], (data, selectors) => {
      const flags = toList(selectors);
      const kept = toList(data).filter((_, index) => truthy(flags[index]));
      return new PyIterator(kept, 'compress');
    }),
    define('product', ['*iterables', '**kwargs'], (iterables, kwargs) => {
      const pools = iterables.map(toList);
      const length = pools.length * count(onlyKeyword(kwargs, 'repeat') ?? 1);
      const poolAt = (place: number): Value[] => pools[place % pools.length] as Value[];
      return tuples(
        'product',
        arrangements(length, poolAt, () => true),
      );
    }),
    selection('permutations', (index, chosen) => !chosen.includes(index)),
    selection('combinations', (index, chosen) => index > (chosen.at(-1) ?? -1)),
    selection('combinations_with_replacement', (index, chosen) => index >= (chosen.at(-1) ?? 0)),
  ].map(passingUndefined);
}

function onlyKeyword(kwargs: Dict, name: string): Value | undefined {
  const stray = kwargs.keys().find((key) => key !== name);
  if (stray !== undefined) throw new PyError('TypeError', `got an unexpected keyword argument '${str(stray)}'`);
  return kwargs.get(name);
}

function count(value: Value): number {
  if (integer(value) < 0) throw new PyError('ValueError', 'the count must be non-negative');
  return integer(value);
}

function tuples(name: string, rows: Iterable<Row>): PyIterator {
  function* wrapped(): Generator<Value> {
    for (const row of rows) yield new Tuple(row);
  }
  return new PyIterator(wrapped(), name);
}

function columns(lists: Value[][], length: number, filler: Value): Row[] {
  return Array.from({ length }, (_, index) =>
    lists.map((list) => (index < list.length ? (list[index] as Value) : filler)),
  );
}

type Rule = (index: number, chosen: readonly number[]) => boolean;

function selection(name: string, allows: Rule): Callable {
  return define(name, ['iterable', name === 'permutations' ? ['r', null] : 'r'], (iterable, size) => {
    const pool = toList(iterable);
    const length = size === null ? pool.length : count(size);
    const impossible = length > pool.length && name !== 'combinations_with_replacement';
    return tuples(name, impossible ? [] : arrangements(length, () => pool, allows));
  });
}

/** Every row of `length` items, one from the pool of each place, whose indexes follow a rule. In lexical order. */
function arrangements(length: number, poolAt: (place: number) => Row, allows: Rule): Generator<Row> {
  let steps = 0;
  function* extend(chosen: readonly number[]): Generator<Row> {
    if (++steps > LIMITS.steps)
      throw new PyError('OverflowError', `the filter exceeds the limit of ${LIMITS.steps} steps`);
    if (chosen.length === length) {
      yield chosen.map((index, place) => poolAt(place)[index] as Value);
      return;
    }
    for (const index of poolAt(chosen.length).keys()) if (allows(index, chosen)) yield* extend([...chosen, index]);
  }
  return extend([]);
}
